load("@stdlib//manifests.star", "configmap")

def workload(kind, **spec):
    container = {"name": "c", "image": "nginx"}
    template = {"metadata": {"labels": {"app": "w"}}, "spec": {"containers": [container]}}
    if kind == "Job":
        template["spec"]["restartPolicy"] = "Never"
    else:
        spec["selector"] = {"matchLabels": {"app": "w"}}
    return {
        "apiVersion": "batch/v1" if kind == "Job" else "apps/v1",
        "kind": kind,
        "metadata": {"name": "w"},
        "spec": spec | {"template": template},
    }

def test_a_workload_that_could_never_fit_gets_no_pods_and_says_why():
    for manifest in [
        workload("Deployment", replicas = 2000000000),
        workload("ReplicaSet", replicas = 2000000000),
        workload("StatefulSet", replicas = 2000000000),
        workload("Job", parallelism = 2000000000),
        workload("Job", completions = 2000000000),
    ]:
        apply(manifest)
        settle()
        name = manifest["kind"].lower() + "/w"
        assert.eq(get("pods"), [])
        assert.contains(str(why(name)), "2000000000 pods are wanted, and starkube holds at most")
        delete(name)

def test_a_deployment_recovers_from_a_slip_in_its_replicas():
    apply(workload("Deployment", replicas = 2))
    scale("deployment/w", 2000000000)
    assert.fails(lambda: rollout_status("deployment/w"), "ask for fewer pods")
    scale("deployment/w", 3)
    rollout_status("deployment/w")
    assert.eq(len(get("pods")), 3)

def test_years_pass_only_when_the_cluster_rests():
    run("busy", "busybox", ["sh", "-c", "while true; do date; sleep 1; done"])
    assert.fails(lambda: sleep("100000h"), "of 100000h0m0s, because the cluster is too busy")
    delete("pod/busy")
    start = now()
    sleep("100000h")
    assert.eq(now() - start, 100000 * time.hour)

def test_a_long_sleep_within_reach_goes_past_its_allowance():
    run("busy", "busybox", ["sh", "-c", "while true; do date; sleep 1; done"])
    start = now()
    sleep("3h")
    assert.eq(now() - start, 3 * time.hour)

def test_a_fork_bomb_stays_in_its_container():
    run("bomb", "busybox", ["sh", "-c", "f() { f | f & }; f; sleep 9999"])
    sleep("10m")
    assert.contains(logs("bomb"), "can't fork")

def test_controllers_that_never_agree_are_stopped():
    run("web", "nginx")
    controller("pods", lambda pod: label(pod, {"side": "a"}, overwrite = True))
    assert.fails(lambda: controller("pods", lambda pod: label(pod, {"side": "b"}, overwrite = True)), "100 times at one instant")

def test_a_controller_that_feeds_itself_is_stopped():
    assert.fails(lambda: controller("configmaps", lambda c: apply(configmap("c" + c.metadata.uid, {}))), "new objects keep coming")

def test_a_value_that_contains_itself():
    ring, twin = {}, {}
    ring["a"], twin["a"] = [ring], [twin]
    assert.eq(str(ring), '{"a": [{...}]}')
    for use in [apply, yaml.encode, lambda v: assert.eq(v, twin), lambda v: v == twin]:
        assert.fails(lambda: use(ring), "contains itself")

def test_values_that_are_too_deep_or_too_large():
    deep = []
    for _ in range(300):
        deep = [deep]
    for use in [print, str, json.encode, yaml.encode]:
        assert.fails(lambda: use(deep), "more than 200 deep")
    assert.fails(lambda: str([[0] * 2000] * 2000), "more than 2000000 parts")
    assert.fails(lambda: json.decode("[" * 20000), "more than 10000 deep")
    assert.eq(len(json.decode('"\\"' + "[" * 20000 + '"')), 20001)

def test_one_step_cannot_ask_for_gigabytes():
    def square_for_ever():
        n = 3
        while True:
            n *= n

    assert.fails(lambda: "x" * 1000000000, "limit of 256 MiB")
    assert.fails(lambda: 1000000000 * [0], "limit of 10000000 items")
    assert.fails(lambda: list(range(2000000000)), "limit of 10000000 items")
    assert.fails(square_for_ever, "limit of 1048576 bits")

def test_recursion_through_builtins_ends():
    def again():
        eventually(again, timeout = 0)

    assert.fails(again, "builtins are nested more than 200 deep")
