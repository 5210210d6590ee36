# The library's demo and debugging images.

AGNHOST = "registry.k8s.io/e2e-test-images/agnhost:2.53"

def start(name, source, port = None, args = None, **more):
    container = dict(name = "c", image = source, args = args or [], **more)
    apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": name}}, "spec": {"containers": [container]}})
    sleep("10s")
    if port:
        expose("pod/" + name, port)

def ask(pod, url, **more):
    return curl(url, from_pod = pod, **more)

def test_agnhost():
    start("a", AGNHOST, 8080, ["netexec"])
    start("b", AGNHOST, 81, ["porter"], env = [{"name": "SERVE_PORT_81", "value": "eighty-one"}])
    assert.eq(ask("b", "http://a:8080/shell?cmd=hostname").body, '{"output":"a\\n"}')
    assert.eq(ask("b", "http://a:8080/shell?cmd=false").status, 417)
    assert.eq(ask("b", "http://a:8080/dial?host=b&port=81&request=x&tries=2").body, '{"responses":["eighty-one","eighty-one"]}')
    connect = "/agnhost connect --timeout=1s %s 2>&1; echo $?"
    outcomes = [exec("a", connect % to) for to in ["b:81", "localhost:1", "nobody:1", "b:82"]]
    assert.eq(outcomes, ["0\n", "REFUSED\n1\n", "DNS\n1\n", "TIMEOUT\n1\n"])
    assert.eq(exec("a", "/agnhost dns-suffix"), "default.svc.cluster.local,svc.cluster.local,cluster.local")
    assert.eq(assumptions(), [])

def test_binds_tools_follow_the_search_path_where_busyboxs_do_not():
    start("bind", AGNHOST)
    start("old", "gcr.io/google-containers/busybox", args = ["sleep", "1d"])
    start("new", "busybox", args = ["sleep", "1d"])
    assert.contains(exec("bind", "nslookup kubernetes.default"), "#53\n\nName:\tkubernetes.default.svc.cluster.local\nAddress: 10.96.0.1\n")
    assert.eq(exec("bind", "host kubernetes.default"), "kubernetes.default.svc.cluster.local has address 10.96.0.1\n")
    assert.eq(exec("bind", "host nobody; echo $?"), "Host nobody not found: 3(NXDOMAIN)\n1\n")
    assert.contains(exec("old", "nslookup kubernetes.default"), "Address 1: 10.96.0.1")
    assert.contains(exec("new", "nslookup kubernetes.default; true"), "NXDOMAIN")

def test_the_front_end_needs_its_back_end():
    start("front", "gcr.io/google-samples/hello-frontend:1.0")
    assert.contains(logs("front"), "host not found in upstream")
    start("hello", "gcr.io/google-samples/hello-go-gke:1.0", 80)
    sleep("1m")
    assert.eq(ask("front", "http://localhost").body, '{"message":"Hello"}\n')

def test_podinfo():
    probe = {"exec": {"command": ["podcli", "check", "http", "localhost:9898/readyz"]}}
    start("p", "ghcr.io/stefanprodan/podinfo:6.7.1", readinessProbe = probe)
    wait("pod/p")
    assert.eq(json.decode(ask("p", "http://localhost:9898").body)["message"], "greetings from podinfo v6.7.1")
    assert.eq(ask("p", "http://localhost:9898/readyz/disable", method = "POST").status, 202)
    sleep("40s")
    assert.eq(get("pod/p").status.containerStatuses[0].ready, False)
    assert.eq(assumptions(), [])
    assert.eq(ask("p", "http://localhost:9898/token").status, 200)
    assert.contains(assumptions()[0], "its reply to /token is not simulated")

def test_kuard_fails_its_probe_when_told():
    start("k", "gcr.io/kuar-demo/kuard-amd64:blue", livenessProbe = {"httpGet": {"path": "/healthy", "port": 8080}})
    ask("k", "http://localhost:8080/healthy/api", method = "PUT", body = '{"failNext": -1}')
    sleep("5m")
    assert.eq(get("pod/k").status.containerStatuses[0].restartCount, 1)

def test_httpbin():
    start("h", "kennethreitz/httpbin")
    assert.eq([ask("h", "http://localhost" + path).status for path in ["/status/418", "/post", "/get"]], [418, 405, 200])
    reply = json.decode(ask("h", "http://localhost/anything?a=1", method = "PUT", body = "[1]").body)
    assert.eq((reply["method"], reply["args"], reply["json"]), ("PUT", {"a": "1"}, [1]))

def test_perl_computes_pi():
    for digits, end in [(5, "3.1416\n"), (2000, "4780275901\n")]:
        name = "pi%d" % digits
        run(name, "perl:5.34.0", ["perl", "-Mbignum=bpi", "-wle", "print bpi(%d)" % digits])
        sleep("10s")
        assert.eq((len(logs(name)), logs(name)[-len(end):]), (digits + 2, end))

def test_bash_is_not_in_bin():
    start("b", "bash:5", args = ["sleep", "1d"])
    assert.eq(exec("b", "bash -c 'a=(1 2); echo ${a[1]}'; test -e /bin/bash; echo $?"), "2\n1\n")
    start("flags", "bash:5", args = ["-c", "echo hi; sleep 1d"])
    assert.eq(logs("flags"), "hi\n")

def test_the_proportional_autoscaler():
    apply({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": {"name": "scaler"}} | {
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"kind": "ServiceAccount", "name": "default", "namespace": "default"}],
    })
    labels = {"app": "web"}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "c", "image": "nginx"}]}}
    spec = {"selector": {"matchLabels": labels}, "template": template}
    apply({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec})
    flags = ["--namespace=default", "--configmap=sizes", "--target=Deployment/web", '--default-params={"linear":{"nodesPerReplica":1}}']
    start("scaler", "registry.k8s.io/cpa/cluster-proportional-autoscaler:1.8.4", command = ["/cluster-proportional-autoscaler"] + flags)
    assert.eq(get("deployment/web").spec.replicas, 3)
    patch("configmap/sizes", {"data": {"linear": '{"nodesPerReplica": 2}'}})
    sleep("15s")
    assert.eq(get("deployment/web").spec.replicas, 2)

def test_a_model_runs_programs_and_speaks_other_protocols():
    def main(process):
        print(process.image, process.run(["sh", "-c", "rev; exit 3"], "abc\n"), process.run(["absent"])[0])
        process.listen(7, lambda text: process.run(["tr", "a-z", "A-Z"], text)[1], raw = True)

    image("loud", like = "alpine", main = main)
    start("loud", "loud:1")
    assert.contains(logs("loud"), 'loud:1 (3, "cba\\n") 127')
    assert.eq(exec("loud", "echo hi | nc localhost 7"), "HI\n")
