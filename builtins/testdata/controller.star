load("@stdlib//manifests.star", "configmap")

def test_a_controller_is_called_again_when_it_asks():
    calls = []

    def tick(_):
        calls.append(int((now() - start).seconds))
        return "10s"

    start = now()
    apply(configmap("c", {}) | {"metadata": {"name": "c", "labels": {"mine": "yes"}}})
    ticker = controller("configmaps", tick, selector = "mine")
    sleep(25)
    ticker.stop()
    sleep(60)
    assert.eq(calls, [0, 10, 20])

def test_a_change_brings_a_waiting_object_forward():
    seen = []

    def reconcile(obj):
        seen.append(obj.metadata.name)
        return obj.metadata.labels["every"]

    for name, every in [("a", "50s"), ("b", "20s")]:
        apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "labels": {"every": every}}})
    controller("configmaps", reconcile, selector = "every")
    sleep(30)
    label("configmap/a", {"changed": "yes"})
    sleep(55)
    assert.eq("".join(seen), "ab" + "b" + "a" + "bb" + "ab")

def test_a_failure_stops_it():
    controller("pods", lambda pod: fail("no " + pod.metadata.name))
    assert.matches(assert.fails(lambda: run("a", "nginx")), r"the controller at testdata/controller.star:\d+ failed\n.*no a")
    run("b", "nginx")

def test_one_that_never_converges_is_reported():
    controller("pods", lambda pod: annotate(pod, {"seen": pod.metadata.resourceVersion}, overwrite = True))
    assert.fails(lambda: run("a", "nginx"), "100 times at one instant")

def test_one_that_waits_holds_up_the_builtin():
    wait(run("a", "nginx"))
    controller("pods", delete)
    assert.eq(get("pods"), [])

def test_the_others_go_on_after_a_failure():
    controller("pods", lambda pod: fail("no"))
    controller("pods", lambda pod: label(pod, {"seen": "yes"}, overwrite = True))
    assert.fails(lambda: run("a", "nginx"), "failed")
    assert.eq(get("pod/a").metadata.labels["seen"], "yes")

def test_it_cannot_replace_its_cluster():
    assert.fails(lambda: controller("nodes", lambda node: cluster(workers = 1)), "cannot replace the cluster")
