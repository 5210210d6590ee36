# What the official servers and databases need, and what they keep.
def pod(name, image, mount = "/unused", **container):
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    apply({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": claim})
    apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": name}}, "spec": {
        "volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": name}}],
        "containers": [dict(name = "c", image = image, volumeMounts = [{"name": "v", "mountPath": mount}], **container)],
    }})
    sleep("20s")
    return get("pod", name).status.containerStatuses[0]

def test_redis_keeps_its_keys_on_its_volume():
    for name, args, kept in [("aof", ["--appendonly", "yes"], "a b\n"), ("rdb", [], "a b\n"), ("none", ["--save", ""], "\n")]:
        pod(name, "redis:7", "/data", args = args + ["--requirepass", "s"])
        assert.contains(exec(name, "redis-cli set k v"), "NOAUTH")
        exec(name, "REDISCLI_AUTH=s redis-cli set k 'a b'")
        delete("pod/" + name)
        pod(name, "redis:7", "/data", args = args)
        assert.eq(exec(name, "redis-cli get k"), kept)

def test_the_guestbook():
    pod("redis-leader", "redis:6.0.5")
    pod("redis-follower", "us-docker.pkg.dev/google-samples/containers/gke/gb-redis-follower:v2")
    pod("frontend", "us-docker.pkg.dev/google-samples/containers/gke/gb-frontend:v5")
    assert.eq(curl("http://localhost/guestbook.php?cmd=get", from_pod = "frontend").status, 500)
    expose("pod/redis-leader", 6379)
    expose("pod/redis-follower", 6379)
    curl("http://localhost/guestbook.php?cmd=set&value=hi", from_pod = "frontend")
    assert.eq(curl("http://localhost/guestbook.php?cmd=get", from_pod = "frontend").body, '{"data": "hi"}')

def test_servers_fail_without_what_they_need():
    password = [{"name": "POSTGRES_PASSWORD", "value": "x"}]
    data = "/var/lib/postgresql/data"
    read_only = {"readOnlyRootFilesystem": True}
    for i, (source, mount, env, security, complaint) in enumerate([
        ("nginx", "/var/cache/nginx", [], read_only, 'open() "/run/nginx.pid" failed (30: Read-only file system)'),
        ("nginx", "/var/cache/nginx", [], {"runAsUser": 101}, 'open() "/run/nginx.pid" failed (13: Permission denied)'),
        ("httpd", "/unused", [], read_only, "AH00099"),
        ("httpd", "/usr/local/apache2/logs", [], read_only, None),
        ("postgres:17", data, password, {}, None),
        ("postgres:18", data, password, {}, "in 18+"),
        ("postgres:18", "/var/lib/postgresql", password, {"runAsUser": 999}, None),
        ("postgres:17", data, password, {"runAsUser": 999}, "could not change permissions"),
        ("postgres:17", "/unused", password, {"capabilities": {"drop": ["ALL"]}}, "failed switching"),
        ("postgres:17", data, password, read_only, "could not create lock file"),
        ("mariadb", "/var/lib/mysql", [], {}, "password option is not specified"),
        ("mariadb", "/var/lib/mysql", [{"name": "MARIADB_ROOT_PASSWORD", "value": "x"}], {}, None),
    ]):
        status = pod("p%d" % i, source, mount, env = env, securityContext = security)
        assert.eq((i, status.restartCount > 0), (i, complaint != None))
        assert.contains(logs("p%d" % i), complaint or "")

def test_a_memory_limit_in_millibytes():
    status = pod("small", "nginx", resources = {"limits": {"memory": "128m"}})
    assert.contains(status.lastState.terminated.message, "memory limit too low")

def test_packages_provide_programs():
    pod("web", "nginx")
    expose("pod/web", 80)
    pod("alpine", "alpine", command = ["sleep", "1d"])
    pod("debian", "debian", command = ["sleep", "1d"])
    assert.contains(exec("alpine", "apk add --no-cache curl && curl -s web"), "Welcome to nginx")
    assert.fails(lambda: exec("debian", "apt-get install -y dnsutils"), "Unable to locate package")
    assert.contains(exec("debian", "apt-get update && apt-get install -y dnsutils && nslookup web"), "web.default.svc")
    assert.eq(assumptions(), [])
    exec("alpine", "apk add cowsay")
    assert.contains(assumptions()[0], "the package cowsay exists")

def test_certgen_in_any_registry_patches_what_it_is_told_to():
    apply({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": "all"},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"kind": "ServiceAccount", "name": "default", "namespace": "default"}],
    })
    apply({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration", "metadata": {"name": "hook"}})
    for name, args, phase in [
        ("create", ["create", "--host=hook"], "Succeeded"),
        ("both", ["patch", "--webhook-name=hook"], "Failed"),
        ("mutating", ["patch", "--webhook-name=hook", "--patch-validating=false"], "Succeeded"),
    ]:
        common = ["--namespace=default", "--secret-name=tls"]
        run(name, "example.com/any/kube-webhook-certgen:1.7.0", args = args + common, restart = "Never")
        sleep("10s")
        assert.eq((name, get("pod", name).status.phase), (name, phase))
    assert.contains(get("secret/tls").data, "ca")
