# What is kept in running accounts, or worked out only on demand, must equal what a look at everything would give.

load("@stdlib//manifests.star", "claim", "deployment", "namespace", "pod", "service")

def expect_endpoints_of_ready_pods():
    settle()
    want = sorted([p.metadata.name for p in get("pods", selector = "app=web")])
    slices = get("endpointslices", selector = "kubernetes.io/service-name=web")
    assert.eq(sorted([e.targetRef.name for s in slices for e in s.endpoints if e.conditions.ready]), want)
    assert.true(all([0 < len(s.endpoints) and len(s.endpoints) <= 100 for s in slices]))
    listing = get("endpoints/web")
    by_ip = sorted([(e.addresses[0], e.targetRef.name) for s in slices for e in s.endpoints])
    assert.eq([(a.ip, a.targetRef.name) for a in listing.subsets[0].addresses], by_ip[:1000])
    assert.eq(listing.metadata.annotations.get("endpoints.kubernetes.io/over-capacity"), "truncated" if len(want) > 1000 else None)
    return len(slices)

def test_a_large_service_follows_single_pods():
    cluster(workers = 3)
    apply([deployment("web", "nginx", replicas = 200), service("web")])
    assert.eq(expect_endpoints_of_ready_pods(), 2)
    apply(pod("extra", "nginx", labels = {"app": "web"}))
    assert.eq(expect_endpoints_of_ready_pods(), 3)
    delete("pod/extra")
    assert.eq(expect_endpoints_of_ready_pods(), 2)
    label(get("pods")[7], {"app": "other"}, overwrite = True)
    expect_endpoints_of_ready_pods()
    scale("deploy/web", 197)
    expect_endpoints_of_ready_pods()
    delete("endpoints/web")
    delete(get("endpointslices", selector = "kubernetes.io/service-name=web")[0])
    expect_endpoints_of_ready_pods()

def test_endpoints_have_room_for_a_thousand_addresses_and_prefer_ready_ones():
    cluster(workers = 10)
    apply([deployment("web", "nginx", replicas = 1002), service("web")])
    for _ in range(2):
        expect_endpoints_of_ready_pods()
        delete("pod/" + get("endpoints/web").subsets[0].addresses[5].targetRef.name)
    for replicas in [1001, 1000, 1001, 999]:
        scale("deploy/web", replicas)
        expect_endpoints_of_ready_pods()
    for name in ["a-sick", "b-sick"]:
        sick = pod(name, "nginx", labels = {"app": "web"})
        sick["spec"]["readinessGates"] = [{"conditionType": "example.com/never"}]
        apply(sick)
    settle()
    listing = get("endpoints/web")
    assert.eq((len(listing.subsets[0].addresses), len(listing.subsets[0].notReadyAddresses)), (999, 1))
    assert.eq(listing.metadata.annotations["endpoints.kubernetes.io/over-capacity"], "truncated")

def test_queued_pods_are_all_told_the_latest_reason():
    apply([pod("big-%d" % i, "nginx", requests = {"cpu": "64"}) for i in range(100, 220)])
    add_node("roomy", cpu = "130")
    settle()
    waiting = get("pods", field_selector = "status.phase=Pending")
    assert.eq([p.metadata.name for p in waiting], ["big-%d" % i for i in range(102, 220)])
    for p in waiting:
        assert.contains(p.status.conditions[0].message, "0/%d nodes" % len(get("nodes")))
    delete("pod/big-100")
    assert.eq(get("pod/big-102").spec.nodeName, "roomy")
    assert.eq(len(get("pods", field_selector = "spec.nodeName=")), 117)

def test_queued_pods_of_all_sizes_take_the_room_that_is_freed_and_say_what_is_lacking():
    cluster(workers = 1)
    apply(pod("small", "nginx", requests = {"cpu": "1100m"}))
    apply(pod("large", "nginx", requests = {"cpu": "6"}))
    apply([pod("queued-%d" % i, "nginx", requests = {"cpu": "%dm" % (3000 - 10 * i), "memory": "9Gi"}) for i in range(100, 220)])
    def reasons():
        waiting = get("pods", field_selector = "spec.nodeName=")
        return {p.status.conditions[0].message.split("available: ")[1].split(", 1 node(s)")[0]: True for p in waiting}.keys()
    assert.eq(get("pod/queued-210").spec.nodeName, "lab-worker")
    delete("pod/queued-210")
    assert.eq(get("pod/queued-211").spec.nodeName, "lab-worker")
    assert.eq(reasons(), ["1 Insufficient cpu, 1 Insufficient memory"])
    delete("pod/small")
    assert.eq(reasons(), ["1 Insufficient cpu, 1 Insufficient memory", "1 Insufficient memory"])
    delete("pod/large")
    assert.eq(reasons(), ["1 Insufficient memory"])
    delete("pod/queued-211")
    assert.eq(get("pod/queued-100").spec.nodeName, "lab-worker")

def ranked(name, priority, cpu, labels = {}, **spec):
    """Starts a pod that takes a minute to stop."""
    apply({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "rank-%d" % priority}, "value": priority})
    made = pod(name, "busybox", command = ["sleep", "infinity"], labels = labels, requests = {"cpu": cpu})
    made["spec"] |= spec | {"priorityClassName": "rank-%d" % priority, "terminationGracePeriodSeconds": 60}
    apply(made)
    sleep(3)

def test_a_nominated_pod_takes_room_that_is_freed_elsewhere():
    ranked("low", 1, "6")
    ranked("peer", 2, "6")
    ranked("urgent", 2, "6")
    assert.eq(get("pod/urgent").status.nominatedNodeName, get("pod/low").spec.nodeName)
    label("pod/peer", {"retry": "now"})
    assert.contains(get("pod/urgent").status.conditions[0].message, "terminating pod on the nominated node")
    freed = get("pod/peer").spec.nodeName
    delete("pod/peer", grace_period = 0)
    assert.eq(get("pod/urgent").spec.nodeName, freed)

def test_a_nominated_pod_notices_that_its_victim_is_relabelled():
    ranked("low", 1, "1", labels = {"app": "noisy"})
    ranked("peer", 2, "7500m")
    term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "noisy"}}}
    ranked("urgent", 2, "1", affinity = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}})
    label("pod/peer", {"retry": "now"})
    assert.contains(get("pod/urgent").status.conditions[0].message, "terminating pod on the nominated node")
    label("pod/low", {"app": "quiet"}, overwrite = True)
    assert.eq(get("pod/urgent").spec.nodeName, get("pod/low").spec.nodeName)

def test_a_pending_pod_preempts_once_that_would_free_enough():
    cluster(workers = 1)
    ranked("low", 1, "3")
    ranked("small", 2, "1")
    ranked("peer", 2, "3")
    ranked("large", 2, "6")
    assert.eq(events(reason = "Preempted"), [])
    delete("pod/peer", grace_period = 0)
    assert.eq([e.involvedObject.name for e in events(reason = "Preempted")], ["low"])

def test_pods_that_need_a_rare_label_spread_over_its_nodes_and_count_all_others():
    cluster(workers = 120)
    rare = ["lab-worker7", "lab-worker70"]
    for name in rare:
        label("node/" + name, {"disk": "ssd"})
    made = deployment("web", "nginx", replicas = 5, requests = {"cpu": "3"})
    made["spec"]["template"]["spec"]["nodeSelector"] = {"disk": "ssd"}
    apply(made)
    assert.eq(sorted([p.spec.nodeName or "" for p in get("pods")]), sorted([""] + 2 * rare))
    waiting = get("pods", field_selector = "spec.nodeName=")[0]
    assert.contains(waiting.status.conditions[0].message, "118 node(s) didn't match Pod's node affinity/selector, 2 Insufficient cpu")

def test_spreading_follows_a_node_into_another_zone():
    zone = "topology.kubernetes.io/zone"
    cluster(workers = 3)
    for name, value in [("lab-worker", "a"), ("lab-worker2", "b"), ("lab-worker3", "c")]:
        label("node/" + name, {zone: value})
    made = deployment("web", "nginx", replicas = 3)
    rule = {"topologyKey": zone, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {"matchLabels": {"app": "web"}}}
    made["spec"]["template"]["spec"]["topologySpreadConstraints"] = [rule]
    apply(made)
    label("node/lab-worker2", {zone: "a"}, overwrite = True)
    cordon("lab-worker3")
    scale("deploy/web", 4)
    assert.eq(len(get("pods", field_selector = "spec.nodeName=")), 1)
    label("node/lab-worker3", {zone: "a"}, overwrite = True)
    assert.eq(len(get("pods", field_selector = "spec.nodeName=")), 0)

def test_a_new_volume_goes_to_the_first_claim_that_can_take_it():
    for name, disk in [("a", "slow"), ("b", "fast"), ("c", None)]:
        made = claim(name, storage_class = "manual")
        if disk:
            made["spec"]["selector"] = {"matchLabels": {"disk": disk}}
        apply(made)
    for name, disk in [("first", "fast"), ("second", "fast"), ("spare", "fast"), ("third", "slow")]:
        spec = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/" + name}, "storageClassName": "manual"}
        apply({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name, "labels": {"disk": disk}}, "spec": spec})
    assert.eq([c.spec.volumeName for c in get("pvc")], ["third", "first", "second"])

def test_a_container_has_the_services_of_its_start():
    apply(service("early"))
    address = get("svc/early").spec.clusterIP
    apply(pod("plain", "nginx", env = {"EARLY_PORT": "mine"}))
    apply(pod("referring", "nginx", env = {"AT": "$(EARLY_SERVICE_HOST)"}))
    settle()
    delete("svc/early")
    apply(service("late"))
    variables = exec("plain", ["env"])
    assert.contains(variables, "EARLY_SERVICE_HOST=" + address)
    assert.contains(variables, "EARLY_PORT=mine")
    assert.true("EARLY_PORT=tcp" not in variables and "LATE_" not in variables)
    assert.contains(exec("referring", ["env"]), "AT=" + address)

def test_a_shell_treats_the_variables_of_services_as_any_others():
    apply([service("db"), service("db-port"), service("cache", port = 6379)])
    run("app", "busybox", ["sleep", "infinity"], env = {"CACHE_PORT": "own"})
    settle()
    db = "tcp://%s:80\n" % get("svc/db").spec.clusterIP
    for script, want in [
        ("echo $DB_PORT", db),
        ("sh -c 'printenv DB_PORT'", db),
        ("printenv DB_PORT_PORT_80_TCP_PORT CACHE_PORT CACHE_SERVICE_PORT", "80\nown\n6379\n"),
        ("DB_PORT=other printenv DB_PORT; printenv DB_PORT", "other\n" + db),
        ("DB_PORT=other; sh -c 'echo $DB_PORT'", "other\n"),
        ("unset DB_PORT CACHE_PORT; echo [$DB_PORT$CACHE_PORT]; printenv DB_PORT CACHE_PORT DB_SERVICE_PORT; true", "[]\n80\n"),
        ("(unset DB_PORT); f() { local DB_PORT; echo [$DB_PORT]; }; f; echo $DB_PORT", "[]\n" + db),
        ("env DB_PORT=other printenv DB_PORT DB_SERVICE_PORT", "other\n80\n"),
        ("env -u DB_PORT -u CACHE_PORT printenv DB_PORT CACHE_PORT DB_SERVICE_PORT; env -i printenv DB_PORT; true", "80\n"),
        ("env | grep -c ^DB_SERVICE_; set | grep -c ^DB_SERVICE_; env | grep ^CACHE_PORT=", "2\n2\nCACHE_PORT=own\n"),
    ]:
        assert.eq(exec("app", ["sh", "-c", script]), want, script)

def test_a_load_balancer_gets_the_lowest_free_address():
    def address(name):
        apply(service(name, type = "LoadBalancer"))
        return get("svc/" + name).status.loadBalancer.ingress[0].ip

    assert.eq([address(name) for name in "abc".elems()], ["172.18.255.1", "172.18.255.2", "172.18.255.3"])
    delete("svc/b")
    patch("svc/a", {"spec": {"type": "ClusterIP"}})
    assert.eq([address(name) for name in "def".elems()], ["172.18.255.1", "172.18.255.2", "172.18.255.4"])

def test_pods_wait_for_the_pods_that_their_terms_select():
    def follower(name, **where):
        made = pod(name, "nginx")
        term = dict(where, topologyKey = "kubernetes.io/hostname", labelSelector = {"matchLabels": {"app": "leader"}})
        made["spec"]["affinity"] = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
        return made

    def scheduled():
        settle()
        return [p.metadata.name for p in get("pods") if p.spec.nodeName]

    apply([follower("here"), follower("named", namespaces = ["other"]), follower("anywhere", namespaceSelector = {})])
    apply([namespace("other"), pod("stranger", "nginx")])
    assert.eq(scheduled(), ["stranger"])
    apply(pod("leader", "nginx"), namespace = "other")
    assert.eq(scheduled(), ["anywhere", "named", "stranger"])
    apply(pod("leader", "nginx"))
    assert.eq(scheduled(), ["anywhere", "here", "leader", "named", "stranger"])

def test_a_terminating_namespace_counts_what_remains():
    def remaining():
        return [c.message for c in get("namespace/held").status.conditions if c.status == "True"]

    apply(namespace("held"))
    for name, finalizers in [("a", ["example.com/x"]), ("b", ["example.com/x", "example.com/y"])]:
        apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "finalizers": finalizers}}, namespace = "held")
    delete("namespace/held", wait = False)
    sleep(10)
    assert.contains(remaining()[1], "example.com/x in 2 resource instances, example.com/y in 1 resource instances")
    patch("configmap/b", [{"op": "remove", "path": "/metadata/finalizers/1"}], namespace = "held")
    patch("configmap/a", {"metadata": {"finalizers": None}}, namespace = "held")
    assert.eq(remaining(), [
        "Some resources are remaining: configmaps. has 1 resource instances",
        "Some content in the namespace has finalizers remaining: example.com/x in 1 resource instances",
    ])
