load("@stdlib//checks.star", "names")
load("@stdlib//manifests.star", "deployment")

def test_an_assumed_image_is_named_once():
    run("a", "example.com/shop:1")
    run("b", "example.com/shop:1")
    image("declared")
    run("c", "declared")
    settle()
    notes = printed()
    assert.eq((notes.count("example.com/shop"), notes.count("declared,"), notes.count("Note:")), (1, 0, 1))

def test_image():
    image("batch", run_time = "1m", exit_code = 3)
    image("gone", missing = True)
    run("batch", "batch:2", restart = "Never")
    run("gone", "gone")
    assert.eq(wait("pod/batch", "Failed").status.containerStatuses[0].state.terminated.exitCode, 3)
    assert.fails(lambda: wait("pod/gone"), "ImagePullBackOff")
    assert.fails(lambda: image("x", exit_code = 300), "between 0 and 255")

def test_logs():
    run("count", "busybox", ["sh", "-c", "for i in 1 2 3; do echo $i; sleep 60; done; exit 1"])
    wait("pod/count")
    sleep(150)
    assert.eq([logs("count"), logs("pod/count", tail = 1), logs("pods", since = "100s", selector = "run")], ["1\n2\n3\n", "3\n", "2\n3\n"])
    sleep(60)
    assert.eq([logs("count"), logs("count", previous = True)], ["1\n", "1\n2\n3\n"])
    assert.fails(lambda: logs("count", "nope"), "container nope is not valid")

def test_exec():
    create(deployment("web", "nginx"))
    [name] = names(wait("pods"))
    assert.eq(exec("deploy/web", ["hostname"]), name + "\n")
    assert.eq(exec(name, ["cat"], stdin = "in"), "in")
    assert.fails(lambda: exec(name, "echo no >&2; exit 3"), "command terminated with exit code 3\nno")
    assert.fails(lambda: exec("node/lab-worker", "true"), "selects no pods")

def test_curl():
    create(deployment("web", "nginx", replicas = 2, port = 80))
    service = expose(wait("deploy/web", "Available"), type = "NodePort")
    settle()
    response = curl("http://172.18.0.3:%d/nope" % service.spec.ports[0].nodePort)
    assert.eq(response.status, 404)
    assert.contains(response.route[-1], response.pod)
    assert.eq(set([curl("web", "deploy/web").pod for _ in range(20)]), set(names("pods")))
    assert.fails(lambda: curl("http://web"), "http://web")

def test_handlers():
    def answer(request):
        if request.path == "/slow":
            sleep(5)
        return 201, "%s %s %s" % (request.method, request.body, request.headers["X-In"]), {"X-Pod": request.pod}

    image("api", ports = [80], handler = answer)
    run("api", "api")
    wait("pod/api")
    start = now()
    response = curl("localhost/slow", "api", body = "hi", headers = {"X-In": "1"})
    assert.eq((response.status, str(response), response.headers["X-Pod"]), (201, "POST hi 1", "api"))
    assert.eq((now() - start).seconds, 5)
    assert.matches(assert.fails(lambda: curl("localhost", "api")), r'the handler at testdata/containers.star:\d+ failed .*\nkey "X-In" not in dict')
