# Models whose functions run as processes, and the library that is written with them.
def allow(verbs, resource):
    rule = {"apiGroups": [""], "resources": [resource], "verbs": verbs}
    apply({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": resource}, "rules": [rule]})
    apply({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "RoleBinding",
        "metadata": {"name": resource},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": resource},
        "subjects": [{"kind": "ServiceAccount", "name": "default", "namespace": "default"}],
    })

def ask(pod, port, path = "/"):
    return curl("http://%s:%d%s" % (get("pod", pod).status.podIP, port, path), from_pod = pod)

def test_an_operator_needs_its_permissions():
    def operate(process):
        for event in process.watch("configmaps", selector = "mirror=yes"):
            apply({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": event.object.metadata.name}})

    image("*/operator", main = operate)
    run("operator", "example.com/operator:1", ["/manager"])
    sleep("9s")
    assert.contains(logs("operator"), 'cannot list resource "configmaps"')
    allow(["list"], "configmaps")
    eventually(lambda: 'cannot watch resource "configmaps"' in logs("operator"))
    allow(["list", "watch"], "configmaps")
    wait("pod/operator", timeout = "5m")
    sleep("5m")
    apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "wanted", "labels": {"mirror": "yes"}}})
    eventually(lambda: 'resource "secrets"' in logs("operator"))
    allow(["get", "create", "patch"], "secrets")
    eventually(lambda: len(get("secrets")) == 1, timeout = "10m")

def request_times(requests, pause = 0):
    """Has a model make requests to the API, and returns the seconds that its first and last took."""

    def main(process):
        for i in range(requests):
            start = time.now()
            process.fetch("https://kubernetes.default.svc/version")
            if i in (0, requests - 1):
                print((time.now() - start) / time.second)
            if pause and i % 100 == 0:
                process.wait([], time.now() + pause * time.second)

    image("*/client", main = main)
    wait(run("client", "example.com/client:1", restart = "Never"), "Succeeded", timeout = "10h")
    return [float(line) for line in logs("client").splitlines()]

def test_an_operator_that_waits_now_and_then_keeps_its_pace():
    assert.eq(request_times(9000, pause = 1), [0.005, 0.005])

def test_an_operator_with_a_backlog_keeps_its_pace():
    apply([{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c%d" % i}} for i in range(400)])
    assert.eq(request_times(9000), [0.005, 0.005])

def test_an_operator_that_loops_is_slowed_down():
    assert.eq(request_times(9000), [0.005, 0.32])

def test_a_process_has_files_streams_and_sockets():
    def main(process):
        process.write_file("/tmp/args", " ".join(process.args[1:]))
        process.sleep("20s")
        process.listen(80, lambda request: process.fetch("http://localhost:81/" + request.query["q"]).body)
        process.listen(81, lambda request: request.path + process.env["END"])

    def shout(process):
        process.write(process.read().upper() + process.read_file("/tmp/args"))
        return 0 if process.read_file("/none") == None else 1

    image("app", like = "alpine", env = {"END": "!"}, main = main, programs = {"shout": shout, "curl": None})
    run("app", "app", args = ["a", "b"])
    wait("pod/app")
    assert.fails(lambda: ask("app", 80), "refused")
    sleep("20s")
    assert.eq(exec("app", ["curl", "-s", "localhost/?q=x"]), "/x!")
    assert.eq(exec("app", ["sh", "-c", "echo hi | shout"]), "HI\na b")

def test_a_faulty_function_ends_its_container():
    def spin(_process):
        while True:
            pass

    image("spin", main = spin)
    image("admin", main = lambda _process: stop_node("lab-worker"))
    run("spin", "spin", restart = "Never")
    run("admin", "admin", restart = "Never")
    sleep("10s")
    assert.contains(logs("spin"), "loops without waiting")
    assert.contains(logs("admin"), "acts only as its pod")

def test_the_library():
    for name, source, args, port, path, answer in [
        ("netexec", "registry.k8s.io/e2e-test-images/agnhost:2.53", ["netexec", "--http-port=81"], 81, "/echo?msg=hi", "hi"),
        ("bootcamp", "docker.io/jocatalin/kubernetes-bootcamp:v2", None, 8080, "/", "Running on: bootcamp | v=2"),
        ("hello", "gcr.io/google-samples/hello-app:2.0", None, 8080, "/", "Version: 2.0.0\nHostname: hello\n"),
        ("old", "registry.k8s.io/echoserver:1.4", None, 8080, "/a?b", "real path=/a?b\nquery=b"),
        ("new", "registry.k8s.io/echoserver:1.10", None, 8080, "/", "Hostname: new"),
        ("named", "registry.k8s.io/serve_hostname", None, 9376, "/", "named"),
        ("slim", "registry.k8s.io/nginx-slim:0.24", None, 80, "/", "Welcome to nginx"),
        ("php", "registry.k8s.io/hpa-example", None, 80, "/", "OK!"),
        ("echo", "hashicorp/http-echo", ["-text", "one"], 5678, "/", "one\n"),
        ("who", "traefik/whoami", None, 80, "/", "Hostname: who\n"),
        ("who2", "traefik/whoami", None, 80, "/api", '"hostname":"who2"'),
    ]:
        run(name, source, args = args)
        wait("pod/" + name)
        assert.contains(ask(name, port, path).body, answer)

    run("v10", "gcr.io/google-samples/kubernetes-bootcamp:v10")
    run("python", "python:3.12", restart = "Never")
    run("script", "python:3.12", ["python3", "app.py"])
    run("live", "registry.k8s.io/e2e-test-images/agnhost:2.40", args = ["liveness"])
    run("paused", "registry.k8s.io/e2e-test-images/agnhost:2.40")
    sleep("30s")
    assert.contains(get("pod/v10").status.containerStatuses[0].state.waiting.message, "not found")
    assert.eq([get("pod", name).status.phase for name in ["python", "script", "paused"]], ["Succeeded", "Running", "Running"])
    run("nettest", "registry.k8s.io/e2e-test-images/agnhost:2.40", args = ["nettest"])
    sleep("5s")
    assert.eq(sorted(set([text.split(":")[0] for text in assumptions()])), ["pod/nettest", "pod/script"])
    assert.eq(ask("live", 8080, "/healthz").status, 500)
