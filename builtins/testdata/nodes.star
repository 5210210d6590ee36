load("@stdlib//checks.star", "names", "ready", "runs_on")
load("@stdlib//manifests.star", "pod")

def test_cluster():
    run("web", "nginx")
    assert.eq(names(cluster()), ["lab-control-plane", "lab-worker", "lab-worker2"])
    assert.fails(lambda: cluster(workers = -1), "workers")
    assert.eq(names("pods"), ["web"])
    assert.eq(names(cluster(workers = 0)), ["lab-control-plane"])
    assert.eq(get("pods"), [])
    run("web", "nginx")
    assert.true(runs_on("pod/web", "lab-control-plane"))

def test_taint():
    assert.eq(str(taint(["lab-worker", "node/lab-worker2"], "gpu=yes:NoSchedule")), "node/lab-worker tainted\nnode/lab-worker2 tainted")
    assert.fails(lambda: taint("lab-worker", "gpu=no:NoSchedule"), "already has gpu taint(s) with same effect(s)")
    assert.eq(taint("lab-worker", "gpu=no:NoSchedule", overwrite = True).spec.taints, [{"key": "gpu", "value": "no", "effect": "NoSchedule"}])
    create([pod("plain", "nginx"), pod("tolerant", "nginx", tolerations = [{"key": "gpu", "value": "yes"}])])
    assert.true(runs_on("pod/tolerant", "lab-worker2"))
    assert.eq(get("pod/plain").spec.nodeName, "")
    assert.eq(str(taint("lab-worker", "gpu-")), "node/lab-worker untainted")
    assert.true(runs_on(wait("pod/plain"), "lab-worker"))
    assert.fails(lambda: taint("lab-worker", "gpu-"), 'taint "gpu" not found')
    assert.fails(lambda: taint("lab-worker", "gpu"), "invalid taint spec")
    assert.fails(lambda: taint("lab-worker", "gpu:Never"), "invalid taint effect")

def test_cordon():
    assert.eq(len(cordon("nodes", selector = "!node-role.kubernetes.io/control-plane")), 2)
    assert.eq(str(cordon("lab-worker")), "node/lab-worker already cordoned")
    run("web", "nginx")
    assert.fails(lambda: wait("pod/web"), "2 node(s) were unschedulable")
    uncordon(get("node/lab-worker2"))
    assert.true(runs_on(wait("pod/web"), "lab-worker2"))
    assert.fails(lambda: cordon("pod/web"), "pod/web is not a node")

def test_kind_config():
    config = {"kind": "Cluster", "apiVersion": "kind.x-k8s.io/v1alpha4", "name": "demo", "nodes": [{"role": "control-plane"}, {"role": "worker"}]}
    assert.eq(names(cluster(config = config)), ["demo-control-plane", "demo-worker"])
    assert.eq(names(cluster(config = yaml.encode(config | {"name": "text"}))), ["text-control-plane", "text-worker"])
    assert.fails(lambda: cluster(config = "nope.yaml"), "does not exist")
    assert.fails(lambda: cluster(config = config, workers = 1), "cannot be given with workers")

def test_add_node():
    create(pod("big", "nginx", requests = {"cpu": "12"}))
    node = add_node("large", cpu = 16, memory = "64Gi", labels = {"size": "large"}, capacity = {"example.com/gpu": 2})
    assert.matches(node, {"metadata": {"labels": {"size": "large"}}, "status": {"capacity": {"cpu": "16", "memory": "64Gi", "example.com/gpu": "2"}}})
    assert.true(runs_on(wait("pod/big"), node))
    assert.fails(lambda: add_node("large"), "already exists")
    assert.fails(lambda: add_node("odd", memory = "lots"), "want a quantity")
