load("@stdlib//checks.star", "ready")
load("@stdlib//manifests.star", "deployment", "pod")

def elapsed(fn):
    start = now()
    fn()
    return (now() - start).seconds

def test_durations():
    assert.eq([elapsed(lambda: sleep(d)) for d in ["1h30m", 90, 0.5, time.minute, 0]], [5400, 90, 0.5, 60, 0])
    for wrong in ["90", "soon", -1, 1e30, float("nan"), None]:
        assert.fails(lambda: sleep(wrong), "want a duration")

def test_the_time_module_is_virtual_and_in_utc():
    sleep(5)
    assert.eq(time.now(), now())
    assert.eq(str(time.from_timestamp(0)), "1970-01-01 00:00:00 +0000 UTC")

def test_only_waiting_moves_the_clock():
    assert.eq(elapsed(lambda: run("web", "nginx")), 0)
    assert.contains(str(get("pod/web")), "ContainerCreating")
    assert.lt(elapsed(settle), 3.001)
    assert.true(ready("pod/web"))

def test_conditions():
    create(deployment("web", "nginx", replicas = 2))
    assert.eq(len(wait("pods", selector = "app=web")), 2)
    assert.eq(wait("deploy/web", "condition=available").status.readyReplicas, 2)
    run("once", "busybox", ["sleep", "60"], restart = "Never")
    assert.eq(wait("pod/once", "jsonpath={.status.phase}=Running").status.phase, "Running")
    assert.eq(wait("pod/once", "Ready=False").status.phase, "Succeeded")
    delete("deploy/web")
    wait("pods", "delete", selector = "app=web")
    assert.eq(len(get("pods")), 1)

def test_a_failed_wait_runs_to_its_deadline_and_gives_the_cause():
    create(pod("big", "nginx", requests = {"cpu": "100"}))
    assert.eq(elapsed(lambda: assert.fails(lambda: wait("pod/big", timeout = "2h"), "Insufficient cpu")), 7200)
    assert.fails(lambda: wait("pod/big", "Redy"), "want Redy; it has PodScheduled=False, phase Pending")
    assert.fails(lambda: wait("pod/nope"), 'pods "nope" not found')
    assert.fails(lambda: wait("pods", selector = "x"), "no matching resources found")
    run("crash", "busybox", ["sh", "-c", "exit 3"])
    assert.fails(lambda: wait("pod/crash", "Succeeded"), "container crash exited with status 3")

def test_eventually():
    run("web", "nginx")
    assert.eq(eventually(lambda: get("pod/web").status.containerStatuses[0].state.running and "up"), "up")
    deadline = now() + time.minute
    assert.eq(elapsed(lambda: eventually(lambda: assert.true(now() >= deadline))), 60)
    assert.fails(lambda: eventually(lambda: assert.eq(len(get("pods")), 2), "10s"), "after 10s\nassert.eq: got 1, want 2")

def test_an_unset_field_does_not_hold():
    run("web", "nginx")
    assert.fails(lambda: eventually(lambda: get("pod/web").metadata.deletionTimestamp), "the function returned None")

def test_always():
    assert.fails(lambda: always(lambda: False), "does not hold")
    guard = always(lambda: len(get("pods")) < 2)
    run("a", "busybox", ["sleep", "100"], restart = "Never")
    guard.stop()
    run("b", "nginx")
    settle()
    assert.eq(elapsed(lambda: always(lambda: ready("pod/a"), "1m")), 60)
    assert.lt(elapsed(lambda: assert.fails(lambda: always(lambda: ready("pod/a"), "1h"), "does not hold")), 60)

def test_eventually_does_not_hide_a_broken_invariant():
    always(lambda: get("pods") == [])
    assert.fails(lambda: eventually(lambda: get("pods") or run("web", "nginx")), "does not hold")
