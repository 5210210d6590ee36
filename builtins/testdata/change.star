load("@stdlib//checks.star", "names")
load("@stdlib//manifests.star", "claim", "configmap", "deployment", "pod", "replicaset")

CAUSE = "kubernetes.io/change-cause"

def test_label():
    run("web", "nginx")
    assert.eq(str(label("pod/web", {"a": "1"})), "pod/web labeled")
    assert.eq(str(label("pod/web", {"a": "1"})), "pod/web not labeled")
    assert.fails(lambda: label("pod/web", {"b": "1", "a": "2"}), "'a' already has a value (1), and --overwrite is false")
    assert.eq(label("pod/web", {"a": "2"}, overwrite = True).metadata.labels, {"run": "web", "a": "2"})
    assert.eq(str(label("pod/web", {"a": None})), "pod/web unlabeled")
    assert.fails(lambda: label("pod/web", {"a": 1}), "put it in quotes")
    assert.fails(lambda: label("pod/web", {"a": "no spaces"}), 'The Pod "web" is invalid')

def test_targets():
    a, b = run("a", "nginx"), run("b", "nginx")
    assert.eq(names(annotate([a, "pod/b"], {"x": "1"})), ["a", "b"])
    assert.eq(names(annotate("pods", {"y": "1"}, selector = "run=b")), ["b"])
    assert.fails(lambda: annotate("pods", {"z": "1"}), "no name was specified")
    assert.fails(lambda: annotate([b, "pod/nope"], {"z": "1"}), "not found")
    assert.eq(get(b).metadata.annotations, {"x": "1", "y": "1"})

def test_patch():
    create(deployment("web", "nginx", port = 80))
    containers = {"spec": {"template": {"spec": {"containers": [{"name": "web", "image": "httpd"}]}}}}
    assert.eq(len(patch("deploy/web", containers).spec.template.spec.containers[0].ports), 1)
    assert.eq(str(patch("deploy/web", containers, record = True)), "deployment.apps/web patched (no change)")
    assert.eq(patch("deploy/web", containers, type = "merge").spec.template.spec.containers[0].ports, [])
    assert.eq(patch("deploy/web", "spec: {replicas: 2}").spec.replicas, 2)
    assert.eq(patch("deploy/web", '[{"op": "replace", "path": "/spec/replicas", "value": 3}]').spec.replicas, 3)
    assert.fails(lambda: patch("deploy/web", {"spec": {"replica": 1}}), 'unknown field "spec.replica"')
    assert.fails(lambda: patch("deploy/web", "3"), "want a dict or a list")

def test_edit():
    create(configmap("c", {"a": "1", "b": "2"}))
    assert.eq(edit("cm/c", lambda c: c["data"].pop("a")).data, {"b": "2"})
    assert.eq(edit("cm/c", lambda c: c | {"data": {"z": "9"}}).data, {"z": "9"})
    assert.eq(str(edit("cm/c", lambda c: None)), "configmap/c skipped")
    assert.fails(lambda: edit("cm/c", lambda c: {"data": {}}), "fn changed nothing")
    assert.fails(lambda: edit("cm/c", lambda c: c["metadata"].update(name = "d")), "name was changed")
    assert.fails(lambda: edit("cm/c", lambda c: c["nope"]), 'key "nope" not in dict')

def test_scale_and_set_image():
    create(deployment("web", "nginx"))
    assert.eq(str(scale("deploy/web", 0)), "deployment.apps/web scaled")
    assert.eq(set_image("deploy/web", {"*": "httpd"}).spec.template.spec.containers[0].image, "httpd")
    assert.fails(lambda: set_image("deploy/web", {"nginx": "httpd"}), 'unable to find container named "nginx"; the containers are: web')
    assert.fails(lambda: scale("deploy/web", -1), "greater than or equal to 0")
    assert.fails(lambda: scale(run("p", "nginx"), 2), "a Pod cannot be scaled")

def test_recorded_commands_keep_text_as_text():
    create(configmap("c", {}))
    cause = lambda obj: obj.metadata.annotations[CAUSE]
    assert.eq(
        cause(patch("cm/c", [{"op": "add", "path": "/data", "value": {}}, {"op": "add", "path": "/data/a", "value": "1"}], record = True))[:27],
        "kubectl patch cm/c '--patch",
    )
    assert.eq(cause(annotate("cm/c", {"note": "it's $(x)"}, record = True)), r"kubectl annotate cm/c 'note=it'\''s $(x)' --record=true")
    assert.eq(
        cause(run("p", "busybox", ["sleep", "9"], namespace = "default", record = True)),
        "kubectl run p --image=busybox --restart=Always --command=true --namespace=default --record=true -- sleep 9",
    )

def test_run():
    assert.matches(run("p", "busybox", ["sleep"], args = ["9"], env = {"A": "1"}, port = 80, restart = "Never").spec, {
        "restartPolicy": "Never",
        "containers": [{"command": ["sleep"], "args": ["9"], "env": [{"name": "A", "value": "1"}], "ports": [{"containerPort": 80}]}],
    })
    assert.fails(lambda: run("q", "busybox", "sleep 9"), "got string, want a list of strings")

def test_expose():
    create([deployment("web", "nginx", port = 80), deployment("quiet", "nginx")])
    assert.matches(expose("deploy/web").spec, {"selector": {"app": "web"}, "ports": [{"port": 80, "targetPort": 80}]})
    public = expose("svc/web", 443, target_port = "https", name = "public", type = "NodePort")
    assert.eq(str(public), "service/public exposed")
    assert.matches(public.spec, {"type": "NodePort", "ports": [{"port": 443, "targetPort": "https"}]})
    assert.fails(lambda: expose("deploy/quiet"), "couldn't find port")
    assert.fails(lambda: expose("node/lab-worker", 80), "cannot expose a Node")

def test_delete_waits():
    run("a", "busybox", ["sleep", "1d"])
    run("b", "busybox", ["sleep", "1d"])
    settle()
    start = now()
    delete("pod/a", wait = False)
    assert.eq(now(), start)
    assert.contains(str(get("pod/a")), "Terminating")
    assert.eq(str(delete("pod", "b")), 'pod "b" deleted from default namespace')
    assert.lt(29 * time.second, now() - start)
    assert.fails(lambda: get("pod/b"), "not found")

def test_delete_options():
    run("a", "busybox", ["sleep", "1d"])
    settle()
    start = now()
    delete("pod/a", force = True)
    assert.eq(now(), start)
    assert.fails(lambda: delete("pod/a"), "not found")
    assert.eq(delete("pod/a", ignore_not_found = True), [])
    assert.fails(lambda: delete("pods"), "no name was specified")
    assert.fails(lambda: delete("pod/a", cascade = "none"), "invalid cascade value")
    create(replicaset("web", "nginx", replicas = 2))
    delete("rs/web", cascade = "foreground")
    assert.eq(get("pods"), [])

def test_delete_says_what_holds_an_object():
    apply([claim("data"), pod("user", "nginx", claims = {"data": "/data"})])
    wait("pod/user")
    message = assert.fails(lambda: delete("pvc/data"), "is held by its finalizers: kubernetes.io/pvc-protection")
    assert.contains(message, "pod/user still uses it")
