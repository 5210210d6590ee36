load("@stdlib//checks.star", "has_condition", "names", "owned_by", "ready", "restarts", "running", "runs_on")
load("@stdlib//manifests.star", "configmap", "deployment", "pod", "replicaset", "secret", "service")

def test_every_assertion_can_fail():
    assert.fails(lambda: assert.eq("1", 1, "replicas"), 'assert.eq: replicas: got "1", want 1')
    assert.fails(lambda: assert.ne([1], [1]), "got [1], want anything else")
    assert.fails(lambda: assert.true([]), "got [], want a true value")
    assert.fails(lambda: assert.true(lambda: False), "got a function")
    assert.fails(lambda: assert.lt(2, 2), "2 is not less than 2")
    assert.fails(lambda: assert.contains(["a"], "b"), '"b" is not in ["a"]')
    assert.fails(lambda: assert.contains("one\ntwo", "three"), "is not in:\none\ntwo")
    assert.fails(lambda: assert.matches("abc", "^b"), "does not match")

def test_long_values_get_a_diff():
    message = assert.fails(lambda: assert.eq(deployment("web", "nginx", 2), deployment("web", "nginx", 3)))
    assert.matches(message, r'\n- +"replicas": 3,\n\+ +"replicas": 2,\n')
    assert.true("containers" not in message)

def test_matches():
    web = create(deployment("web", "nginx", port = 80))
    assert.matches(web, deployment("web", "nginx"))
    assert.fails(lambda: assert.matches(web, deployment("web", "httpd")), 'spec.template.spec.containers[0].image: got "nginx", want "httpd"')
    assert.fails(lambda: assert.matches(web, {"spec": {"replica": 1}}), 'did you mean "replicas"?')
    assert.fails(lambda: assert.matches(web.spec.template.spec, {"containers": []}), "want []")

def test_catch():
    assert.eq(catch(lambda: 1), None)
    assert.eq(catch(lambda: fail("no")), "fail: no")

def test_step_and_help():
    step("One")
    step("Two")
    assert.eq(printed(), "== 1. One\n\n== 2. Two\n")
    help()
    assert.matches(printed(), "(?m)^objects +apply create get")
    help(scale)
    assert.matches(printed(), r"^scale\(target, replicas, .*\n\nSets the number")
    help(assert)
    assert.contains(printed(), "assert.fails ")
    help(pod)
    assert.contains(printed(), "pod(name, image, labels=None, namespace=None, **options)\n\nA Pod")
    assert.fails(lambda: help("gte"), 'did you mean "get"?')

def test_yaml():
    assert.eq(yaml.decode(yaml.encode({"a": ["yes", 1, 1.5, None, True]})), {"a": ["yes", 1, 1.5, None, True]})
    assert.eq(yaml.decode(""), None)
    assert.fails(lambda: yaml.decode("a: 1\n---\nb: 2"), "got 2 documents")
    assert.fails(lambda: yaml.decode("a: ["), "line 1")
    assert.fails(lambda: yaml.encode(len), "cannot be written")

def test_stdlib_builders():
    apply([configmap("c", {"a": "1"}), secret("s", {"a": "hi"}), service("web", 80, 8080), pod("p", "nginx", env = {"A": "1"}, limits = {"cpu": "1"})])
    assert.eq(get("secret/s").data.a, "aGk=")
    assert.matches(get("svc/web").spec, {"selector": {"app": "web"}, "ports": [{"port": 80, "targetPort": 8080}]})
    assert.matches(get("pod/p").spec.containers, [{"env": [{"name": "A", "value": "1"}], "resources": {"limits": {"cpu": "1"}}}])

def test_stdlib_checks_can_be_false():
    assert.true(not ready("pods"), "an empty list is not ready")
    first = create(replicaset("web", "nginx"))
    assert.true(not ready("rs/web") and not ready("pods") and not running("pods"))
    settle()
    assert.true(ready("rs/web") and ready("pods") and running("pods") and ready("nodes"))
    assert.true(has_condition("pods", "Ready") and not has_condition("pods", "Ready", "False"))
    assert.true(runs_on("pods", ["lab-worker", "lab-worker2"]) and not runs_on("pods", "node/lab-control-plane"))
    assert.eq(restarts("pods"), 0)
    delete(first, cascade = "orphan")
    create(replicaset("web", "nginx"))
    assert.true(owned_by("pods", "rs/web") and not owned_by("pods", first))
