# What the reference cluster cannot show, checked against the Kubernetes documentation.

load("@stdlib//manifests.star", "claim", "deployment", "namespace", "pod", "service")

def site():
    """A server behind a Service, and clients with different labels in two namespaces."""
    apply([namespace("other", labels = {"team": "b"}), deployment("web", "nginx", port = 80), service("web", 8080, 80)])
    for name, home in [("friend", "default"), ("stranger", "default"), ("friend", "other"), ("stranger", "other")]:
        run(name, "busybox", ["sleep", "infinity"], labels = {"role": name}, namespace = home)
    settle()

def policy(selector = {"app": "web"}, name = "rule", **spec):
    spec["podSelector"] = {"matchLabels": selector}
    apply({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": name}, "spec": spec})

def attempt(client, home = "default", url = "web.default:8080"):
    return exec(client, "wget -T 2 -qO /dev/null %s 2>&1 && echo ok; true" % url, namespace = home).strip()

def reaching():
    return [home + "/" + name for home in ["default", "other"] for name in ["friend", "stranger"] if attempt(name, home) == "ok"]

def test_ingress_peers():
    site()
    assert.eq(len(reaching()), 4)
    friends, team = {"podSelector": {"matchLabels": {"role": "friend"}}}, {"namespaceSelector": {"matchLabels": {"team": "b"}}}
    for peers, wanted in [
        ([friends], ["default/friend"]),
        ([team], ["other/friend", "other/stranger"]),
        ([friends | team], ["other/friend"]),
        ([friends, team], ["default/friend", "other/friend", "other/stranger"]),
        ([{"ipBlock": {"cidr": "10.244.0.0/16", "except": [get("pod/friend").status.podIP + "/32"]}}], ["default/stranger", "other/friend", "other/stranger"]),
    ]:
        policy(ingress = [{"from": peers}])
        assert.eq(reaching(), wanted)

def test_policies_add_up_and_name_the_pods_port():
    site()
    policy(policyTypes = ["Ingress"])
    assert.eq(reaching(), [])
    assert.fails(lambda: curl("web:8080", "friend"), "denied by networkpolicy/rule")
    for port, count in [({"port": 8080}, 0), ({"port": 80}, 4), ({"port": 70, "endPort": 90}, 4), ({"port": 80, "protocol": "UDP"}, 0)]:
        policy(name = "opening", ingress = [{"ports": [port]}])
        assert.eq(len(reaching()), count)

def test_denied_times_out_and_closed_is_refused():
    site()
    address = get("pods", selector = "app=web")[0].status.podIP
    assert.contains(attempt("friend", url = address + ":81"), "Connection refused")
    policy(policyTypes = ["Ingress"])
    start = now()
    assert.eq(attempt("friend", url = address + ":81"), "wget: download timed out")
    assert.eq(int((now() - start).seconds), 2)

def test_denying_egress_breaks_dns():
    site()
    policy({"role": "friend"}, policyTypes = ["Egress"], egress = [{"to": [{"podSelector": {"matchLabels": {"app": "web"}}}]}])
    assert.contains(attempt("friend"), "bad address")
    assert.eq(attempt("friend", url = get("svc/web").spec.clusterIP + ":8080"), "ok")
    policy({"role": "friend"}, "dns", policyTypes = ["Egress"], egress = [{"ports": [{"port": 53, "protocol": "UDP"}]}])
    assert.eq(attempt("friend"), "ok")

def test_names_need_coredns():
    site()
    assert.eq(set([p.spec.nodeName for p in get("pods", namespace = "kube-system")]), set(["lab-control-plane"]))
    for replicas, result in [(0, "wget: bad address 'web.default:8080'"), (1, "ok")]:
        scale("deploy/coredns", replicas, namespace = "kube-system")
        settle()
        assert.eq(attempt("friend"), result)

def test_ways_in_from_outside():
    web = pod("web", "nginx", labels = {"app": "web"}, node_selector = {"kubernetes.io/hostname": "lab-worker"})
    web["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 8000}]
    apply([web, service("web", type = "LoadBalancer")])
    settle()
    balancer = get("svc/web")
    assert.eq(curl("172.18.0.3:8000").route, ["node/lab-worker:8000", "pod/web:80"])
    assert.fails(lambda: curl("172.18.0.4:8000"), "Connection refused")
    assert.eq(curl(balancer.status.loadBalancer.ingress[0].ip).pod, "web")
    for address in [balancer.spec.clusterIP, get("pod/web").status.podIP]:
        assert.fails(lambda: curl(address), "timed out")
    other_node = "172.18.0.4:%d" % balancer.spec.ports[0].nodePort
    assert.eq(curl(other_node).status, 200)
    patch(balancer, {"spec": {"externalTrafficPolicy": "Local"}})
    assert.fails(lambda: curl(other_node), "timed out")
    assert.fails(lambda: curl("192.0.2.1"), "sealed")

def test_a_claims_data_follows_it_to_another_node():
    def visit(node, command):
        apply(pod("user", "nginx", claims = {"data": "/data"}, node_selector = {"kubernetes.io/hostname": node}))
        output = exec(wait("pod/user"), command)
        delete("pod/user")
        return output

    apply(claim("data"))
    visit("lab-worker", "echo kept >/data/f")
    assert.eq(visit("lab-worker2", "cat /data/f"), "kept\n")
    delete("pvc/data")
    apply(claim("data"))
    assert.eq(visit("lab-worker", "ls /data"), "")

def test_a_change_to_one_pod_rewrites_one_slice():
    cluster(workers = 3)
    apply([deployment("web", "nginx", replicas = 250), service("web")])
    settle()
    slices = lambda: {s.metadata.name: s for s in get("endpointslices", selector = "kubernetes.io/service-name=web")}
    before = slices()
    assert.eq(sorted([len(s.endpoints) for s in before.values()]), [50, 100, 100])
    label(get("pods")[0], {"app": "other"}, overwrite = True)
    changed = [name for name, s in slices().items() if s.metadata.resourceVersion != before[name].metadata.resourceVersion]
    assert.eq(len(changed), 1)
    scale("deploy/web", 0)
    settle()
    assert.eq([len(s.endpoints or []) for s in slices().values()], [0])
