load("@stdlib//checks.star", "has_condition", "names", "ready", "restarts", "runs_on")
load("@stdlib//manifests.star", "deployment", "pod", "pod_spec", "service")

def taints(node):
    return sorted([t.key.split("/")[1] + ":" + t.effect for t in get("node", node).spec.taints])

def on_worker(*manifests):
    cordon("lab-worker2")
    create(list(manifests))
    settle()
    uncordon("lab-worker2")

def workload(kind, name, **spec):
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec(name, "nginx")}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": dict(spec, selector = {"matchLabels": {"app": name}}, template = template)}

def test_timeline():
    on_worker(deployment("web", "nginx"), service("web"))
    first = get("pods")[0]
    assert.eq(str(stop_node("lab-worker")), "node/lab-worker stopped")
    sleep(49)
    assert.true(ready("node/lab-worker") and ready(get(first)))
    assert.fails(lambda: logs(first), "no route to host")

    sleep(1)
    assert.true(has_condition("node/lab-worker", "Ready", "Unknown"))
    assert.eq(taints("lab-worker"), ["unreachable:NoExecute", "unreachable:NoSchedule"])
    assert.true(has_condition(get(first), "Ready", "False"))
    assert.eq(get(first).status.phase, "Running")
    assert.eq(get("endpointslices", selector = "kubernetes.io/service-name=web")[0].endpoints[0].conditions.ready, False)

    sleep(299)
    assert.eq(names("pods"), [first.metadata.name])
    sleep(1)
    assert.contains(str(get(first)), "Terminating")
    rollout_status("deploy/web")
    sleep("24h")
    assert.eq(len(get("pods")), 2)

    start_node("lab-worker")
    settle()
    assert.true(ready("node/lab-worker"))
    assert.eq(taints("lab-worker"), [])
    assert.eq([p.spec.nodeName for p in get("pods")], ["lab-worker2"])
    assert.eq(len(events("node/lab-worker", reason = "Rebooted")), 1)

def test_a_short_outage_restarts_pods_in_place():
    web = pod("web", "nginx")
    web["spec"]["initContainers"] = [{"name": "prepare", "image": "busybox", "command": ["true"]}]
    on_worker(web, pod("once", "nginx", restart = "Never"), service("web"))
    stop_node("lab-worker")
    sleep("2m")
    start_node("lab-worker")
    settle()
    status = get("pod/web").status
    assert.eq([status.initContainerStatuses[0].restartCount, status.containerStatuses[0].restartCount], [1, 1])
    assert.matches(status.containerStatuses[0].lastState.terminated, {"exitCode": 255, "reason": "Unknown"})
    assert.eq(curl("http://web", from_pod = "web").status, 200)
    assert.eq(get("pod/once").status.phase, "Failed")
    sleep("10m")
    assert.true(ready("pod/web"))

def test_an_outage_that_nobody_notices():
    on_worker(pod("web", "nginx"))
    for _ in range(3):
        stop_node("lab-worker")
        sleep(40)
        start_node("lab-worker")
        wait("pod/web")
    assert.eq(restarts("pod/web"), 3)
    assert.eq(events(reason = "NodeNotReady"), [])

def test_a_pod_placed_on_a_dead_node_waits_for_it():
    cordon("lab-worker2")
    stop_node("lab-worker")
    run("web", "nginx")
    sleep("2m")
    assert.true(runs_on("pod/web", "lab-worker"))
    assert.eq(get("pod/web").status.phase, "Pending")
    start_node("lab-worker")
    assert.eq(restarts(wait("pod/web")), 0)

def test_a_statefulset_waits_until_the_node_is_out_of_service():
    on_worker(workload("StatefulSet", "db"), workload("DaemonSet", "agent"))
    stop_node("lab-worker")
    sleep("1h")
    assert.contains(str(get("pod/db-0")), "Terminating")
    assert.true(runs_on("pod/db-0", "lab-worker"))
    assert.eq([p.metadata.deletionTimestamp for p in get("pods", selector = "app=agent")], [None, None])
    taint("lab-worker", "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute")
    assert.true(runs_on(wait("pod/db-0"), "lab-worker2"))
    assert.eq(get("pods", field_selector = "spec.nodeName=lab-worker"), [])

def test_nodes_are_tainted_one_at_a_time():
    stop_node("nodes", selector = "!node-role.kubernetes.io/control-plane")
    sleep(59)
    assert.eq([len(taints(n)) for n in ["lab-worker", "lab-worker2"]], [2, 1])
    sleep(1)
    assert.eq(len(taints("lab-worker2")), 2)

def test_nothing_is_evicted_when_most_of_a_small_cluster_fails():
    add_node("third")
    create(deployment("web", "nginx", replicas = 3))
    settle()
    stop_node(["lab-worker", "lab-worker2", "third"])
    sleep("1h")
    assert.eq([p.metadata.deletionTimestamp for p in get("pods")], [None] * 3)
    start_node("third")
    sleep("6m")
    assert.eq(len([p for p in get("pods") if ready(p)]), 3)

def test_what_cannot_be_stopped():
    assert.fails(lambda: stop_node("lab-control-plane"), "not simulated")
    assert.fails(lambda: stop_node("lab-wroker"), "not found")
    create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "paper"}})
    assert.fails(lambda: start_node("paper"), "no machine")
    assert.fails(lambda: stop_node(run("web", "nginx")), "pod/web is not a node")

def test_drain():
    budget = {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "web"}, "spec": {"minAvailable": 3, "selector": {"matchLabels": {"app": "web"}}}}
    on_worker(deployment("web", "nginx", replicas = 3), workload("DaemonSet", "agent"), budget)
    assert.fails(lambda: drain("lab-worker"), "pass ignore_daemonsets=True")
    assert.true(get("node/lab-worker").spec.unschedulable)
    assert.fails(lambda: drain("lab-worker", ignore_daemonsets = True), "needs 3 healthy pods and has 3 currently")
    patch("pdb/web", {"spec": {"minAvailable": 2}})
    always(lambda: get("deploy/web").status.readyReplicas >= 2)
    assert.eq(str(drain("lab-worker", ignore_daemonsets = True)), "node/lab-worker drained")
    assert.true(runs_on(get("pods", selector = "app=web"), "lab-worker2"))

def test_draining_a_dead_node_times_out():
    on_worker(deployment("web", "nginx"))
    stop_node("lab-worker")
    assert.fails(lambda: drain("lab-worker", ignore_daemonsets = True, timeout = "2m"), "timed out")

def test_deleting_a_dead_node_releases_its_pods():
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "long"}, "spec": {"template": {"spec": pod_spec("long", "nginx", restart = "Never")}}}
    on_worker(workload("StatefulSet", "db"), job)
    stop_node("lab-worker")
    delete("node/lab-worker")
    sleep("2m")
    assert.eq([p.spec.nodeName for p in get("pods") if ready(p)], ["lab-worker2"] * 2)
    assert.eq(len(get("pods")), 2)
    assert.eq(get("job/long").status.failed, 1)
