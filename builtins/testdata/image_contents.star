# What one call of image() says of an image's contents shows a manifest's mistakes.
def pod(name, image = "example.com/team/shop:1", **container):
    spec = {"restartPolicy": "Never", "containers": [dict(name = "c", image = image, **container)]}
    apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})
    sleep("10s")
    return get("pod", name)

def test_contents():
    image(
        "*/shop",
        user = 1000,
        env = {"MODE": "web"},
        files = {"/app/VERSION": "3"},
        ports = [8080],
        paths = ["/", "/healthz"],
        needs = ["DB_URL", "/app/VERSION"],
        writes = ["/var/cache/shop"],
    )
    ENV = [{"name": "DB_URL", "value": "db"}]

    ip = pod("good", env = ENV).status.podIP
    assert.eq(exec("good", ["sh", "-c", "echo $(id -u) $MODE $(cat /app/VERSION)"]), "1000 web 3\n")
    assert.eq(curl("http://%s:8080/healthz" % ip, from_pod = "good").status, 200)
    assert.eq(curl("http://%s:8080/health" % ip, from_pod = "good").status, 404)

    assert.eq(pod("unset").status.phase, "Failed")
    assert.contains(logs("unset"), "needs the variable DB_URL")
    pod("readonly", env = ENV, securityContext = {"readOnlyRootFilesystem": True})
    assert.contains(logs("readonly"), "Read-only file system")
    pod("stranger", env = ENV, securityContext = {"runAsUser": 2000})
    assert.contains(logs("stranger"), "Permission denied")

    # An exact name beats a glob, and only the entrypoint has needs.
    image("example.com/team/shop:2", command = ["shop"], user = 0, needs = ["DB_URL"])
    assert.eq(pod("migrate", "example.com/team/shop:2", command = ["migrate"]).status.phase, "Succeeded")
    root = pod("root", "example.com/team/shop:2", securityContext = {"runAsNonRoot": True})
    assert.contains(root.status.containerStatuses[0].state.waiting.message, "image will run as root")

    assert.fails(lambda: image("shop", files = {"app": ""}), "start with a slash")
    assert.fails(lambda: image("shop", user = -1), "not negative")

def test_a_mistyped_sub_path_is_not_the_needed_file():
    image("example.com/reader", needs = ["/etc/app.yaml"])
    apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "conf"}, "data": {"app.yaml": "a: 1"}})
    for key in ["app.yaml", "app.yml"]:
        apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": key}, "spec": {
            "volumes": [{"name": "conf", "configMap": {"name": "conf"}}],
            "containers": [{"name": "c", "image": "example.com/reader", "volumeMounts": [{"name": "conf", "mountPath": "/etc/app.yaml", "subPath": key}]}],
        }})
    wait("pod/app.yaml")
    sleep("10s")
    assert.contains(logs("pod/app.yml"), "needs the file /etc/app.yaml: Is a directory")
