load("@stdlib//manifests.star", "deployment")

def test_the_same_builtins():
    assert.true(not simulated())
    changes = watch("pods")
    apply(deployment("web", "nginx", replicas = 2))
    rollout_status("deploy/web")
    settle()
    pods = get("pods")
    assert.matches(pods[0].metadata.namespace, "^starkube-test-")
    assert.matches(str(pods), "1/1 +Running")
    assert.contains(logs(pods[0]), "start worker processes")
    assert.contains(describe("deploy/web"), "2 available")
    label(pods[0], {"mark": "1"})
    delete("pods", selector = "mark")
    eventually(lambda: [e.type for e in changes.events() if e.type != "MODIFIED"] == ["ADDED", "ADDED", "ADDED", "DELETED"])
    marker = controller("deployments", lambda d: label(d, {"seen": "yes"}, overwrite = True))
    assert.eq(get("deploy/web").metadata.labels["seen"], "yes")
    marker.stop()
    assert.fails(lambda: get("pod/nope"), "not found")

def test_a_failure_leaves_nothing_behind():
    run("web", "nginx")
    image("only-here")
