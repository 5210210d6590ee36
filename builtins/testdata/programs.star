# Programs that the reference cluster's BusyBox lacks, and pods that cannot start.

load("@stdlib//manifests.star", "pod")

def toolbox():
    run("web", "nginx", port=80)
    service = expose(wait("pod/web"))
    wait(run("tools", "example.com/toolbox", ["sleep", "1d"]))
    return service.spec.clusterIP

def test_dig_searches_only_when_asked():
    address = toolbox()
    assert.eq(exec("tools", "dig +short web.default.svc.cluster.local"), address + "\n")
    assert.eq(exec("tools", "dig +short web"), "")
    assert.eq(exec("tools", "dig +search web").split(), ["web.default.svc.cluster.local.", "30", "IN", "A", address])
    assert.eq(exec("tools", "dig +short -x 10.96.0.1"), "kubernetes.default.svc.cluster.local.\n")
    assert.eq(exec("tools", "dig +short SRV _dns._udp.kube-dns.kube-system.svc.cluster.local"), "0 100 53 kube-dns.kube-system.svc.cluster.local.\n")

def test_getent_gives_the_full_name():
    address = toolbox()
    assert.eq(exec("tools", "getent hosts web").split(), [address, "web.default.svc.cluster.local"])
    assert.eq(exec("tools", "getent hosts nope; echo $?"), "2\n")

def test_the_old_nslookup():
    address = toolbox()
    wait(run("old", "busybox:1.28", ["sleep", "1d"]))
    assert.contains(exec("old", "nslookup web"), "Name:      web\nAddress 1: %s web.default.svc.cluster.local\n" % address)

def test_variables():
    toolbox()
    assert.eq(exec("tools", "echo 'a $A ${B} $C $$ $1' | A=1 B=2 envsubst"), "a 1 2  $$ $1\n")
    assert.eq(exec("tools", "echo '$A ${B}' | A=1 B=2 envsubst '$B'"), "$A 2\n")
    assert.eq(exec("tools", "A=1 printenv A NOPE; echo $?"), "1\n1\n")

def test_diff_and_bash():
    toolbox()
    assert.eq(exec("tools", r"cd /tmp; printf 'a\nb\nc\n' >x; printf 'a\nB\nc\nd\n' >y; diff x y; echo $?"), "2c2\n< b\n---\n> B\n3a4\n> d\n1\n")
    assert.eq(exec("tools", ["bash", "-c", "f() { :; }; declare -F; declare -F f"]), "declare -f f\nf\n")
    assert.contains(exec("tools", ["bash", "-c", "{ time sleep 2; } 2>&1"]), "real\t0m2.0")

def test_curl_tells_and_retries():
    address = toolbox()
    told = exec("tools", "curl -sv web 2>&1 >/dev/null")
    for line in ["* Connected to web (%s) port 80" % address, "> Host: web", "< HTTP/1.1 200 OK"]:
        assert.contains(told, line)
    before = now()
    assert.eq(exec("tools", "curl -s --retry 2 --retry-connrefused localhost:1; echo $?"), "7\n")
    assert.eq(int((now() - before).seconds), 3)

def test_a_name_that_no_image_can_have():
    apply(pod("loud", "NGINX"))
    settle()
    assert.eq(get("pod/loud").status.containerStatuses[0].state.waiting.reason, "InvalidImageName")

def test_a_daemon_set_that_no_node_suits():
    apply("""
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: agent}
    spec:
      selector: {matchLabels: {app: agent}}
      template:
        metadata: {labels: {app: agent}}
        spec: {nodeSelector: {disk: ssd}, containers: [{name: main, image: pause}]}
    """)
    settle()
    assert.contains(str(why("ds/agent")), "wants nodes with disk=ssd, and runs on none")
    label("node/lab-worker", {"disk": "ssd"})
    settle()
    assert.eq(get("ds/agent").status.numberReady, 1)
