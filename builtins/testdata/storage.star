load("@stdlib//checks.star", "ready")
load("@stdlib//manifests.star", "claim", "deployment", "pod")

KIND = {"apiVersion": "kind.x-k8s.io/v1alpha4", "kind": "Cluster", "nodes": [{"role": "control-plane"}, {"role": "worker"}, {"role": "worker"}]}

def user(name, node = None, of = "data"):
    return pod(name, "nginx", claims = {of: "/data"}, node_selector = {"kubernetes.io/hostname": node} if node else None)

def attached_to():
    return [a.spec.nodeName for a in get("volumeattachments")]

def messages(target, reason):
    return [e.message for e in events(target, reason = reason)]

def test_a_volume_is_on_one_node_at_a_time():
    create([claim("data"), user("first", "lab-worker"), user("beside", "lab-worker"), user("apart", "lab-worker2")])
    sleep("10m")
    volume = get("pvc/data").spec.volumeName
    assert.eq([ready("pod/" + name) for name in ["first", "beside", "apart"]], [True, True, False])
    assert.eq(messages("pod/apart", "FailedAttachVolume"), ['Multi-Attach error for volume "%s" Volume is already used by pod(s) beside, first' % volume])
    assert.eq(messages("pod/apart", "FailedMount"), [])
    assert.contains(why("pod/apart"), "its volume is attached to node/lab-worker;")
    exec("first", "sh -c 'echo kept >/data/f'")

    delete("pod/first")
    settle()
    assert.eq(attached_to(), ["lab-worker"])
    delete("pod/beside")
    wait("pod/apart", timeout = "10s")
    assert.eq(attached_to(), ["lab-worker2"])
    assert.eq(exec("apart", "cat /data/f"), "kept\n")
    delete("pod/apart")
    settle()
    assert.eq(attached_to(), [])

def test_read_write_many_is_on_any_number():
    create([claim("data", access_modes = ["ReadWriteMany"]), user("a", "lab-worker"), user("b", "lab-worker2")])
    settle()
    assert.true(ready("pod/a") and ready("pod/b"))

def test_replicas_cannot_share_a_volume_across_nodes():
    create([claim("data"), deployment("db", "nginx", replicas = 2, claims = {"data": "/data"})])
    settle()
    assert.eq(sorted([ready(p) for p in get("pods")]), [False, True])

def test_a_rolling_update_stays_with_its_volume_if_it_can():
    create([claim("data"), deployment("db", "nginx", claims = {"data": "/data"})])
    settle()
    rollout_restart("deploy/db")
    rollout_status("deploy/db")
    assert.contains(assumptions()[0], "deployment/db: a new pod is assumed to land on the node that has the ReadWriteOnce claim data")
    cordon(attached_to()[0])
    rollout_restart("deploy/db")
    assert.fails(lambda: rollout_status("deploy/db"), "Multi-Attach")

def fail_the_holder():
    cordon("lab-worker2")
    create([claim("data"), deployment("db", "nginx", claims = {"data": "/data"})])
    settle()
    uncordon("lab-worker2")
    old = get("pods")[0]
    stop_node("lab-worker")
    sleep("30m")
    new = [p for p in get("pods") if p.spec.nodeName == "lab-worker2"][0]
    assert.contains(messages(new, "FailedAttachVolume")[0], "already used by pod(s) " + old.metadata.name)
    assert.contains(why(new), "out-of-service")
    return old, new

def test_a_failed_node_keeps_the_volume_for_six_minutes_after_its_pod():
    old, new = fail_the_holder()
    delete(old, force = True, grace_period = 0)
    sleep("359s")
    assert.eq(attached_to(), ["lab-worker"])
    wait(new, timeout = "5s")

def test_the_out_of_service_taint_frees_the_volume():
    _, new = fail_the_holder()
    taint("lab-worker", "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute")
    wait(new, timeout = "5s")

def test_a_node_that_comes_back_frees_the_volume():
    _, new = fail_the_holder()
    start_node("lab-worker")
    wait(new, timeout = "10s")

def test_kind_pins_a_folder_to_the_first_consumers_node():
    cluster(config = KIND)
    create(claim("data"))
    settle()
    assert.eq(get("pvc/data").status.phase, "Pending")
    create(user("first", "kind-worker"))
    settle()
    create(user("second", "kind-worker2"))
    settle()
    assert.contains(messages("pod/second", "FailedScheduling")[0], "didn't match PersistentVolume's node affinity")
    assert.fails(lambda: patch("pvc/data", {"spec": {"resources": {"requests": {"storage": "2Gi"}}}}), "must support resize")

    volume = get("pv")[0]
    assert.eq(volume.spec.hostPath.path, "/var/local-path-provisioner/%s_default_data" % volume.metadata.name)
    assert.eq(exec("first", "stat -c %a /data"), "777\n")
    look = pod("look", "nginx", node_selector = {"kubernetes.io/hostname": "kind-worker"})
    look["spec"]["volumes"] = [{"name": "host", "hostPath": {"path": "/var/local-path-provisioner"}}]
    look["spec"]["containers"][0]["volumeMounts"] = [{"name": "host", "mountPath": "/host"}]
    create(look)
    wait("pod/look")
    assert.contains(exec("look", "ls /host"), "_default_data")
    delete(["pod/first", "pod/second", "pvc/data"])
    settle()
    assert.eq(exec("look", "ls /host"), "")

def test_kind_refuses_read_write_many():
    cluster(config = KIND)
    create([claim("data", access_modes = ["ReadWriteMany"]), user("web")])
    sleep("9m")
    assert.contains(messages("pvc/data", "ProvisioningFailed")[0], "NodePath only supports ReadWriteOnce and ReadWriteOncePod")
    assert.eq([get("pod/web").spec.get("nodeName"), events("pod/web")], [None, []])
    assert.contains(why("pod/web"), "NodePath only supports")
    sleep("1m")
    assert.eq(messages("pod/web", "FailedScheduling"), ['running PreBind plugin "VolumeBinding": binding volumes: context deadline exceeded'])

def test_a_pod_is_scheduled_once_another_provisioner_has_made_its_volume():
    create([
        {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "disk"}, "provisioner": "example.com/disk", "volumeBindingMode": "WaitForFirstConsumer"},
        claim("data", storage_class = "disk"),
        user("web"),
    ])
    settle()
    assert.eq(get("pod/web").spec.get("nodeName"), None)
    create({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "made"}, "spec": {
        "storageClassName": "disk",
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "claimRef": {"namespace": "default", "name": "data"},
        "csi": {"driver": "example.com", "volumeHandle": "1"},
    }})
    wait("pod/web", timeout = "5s")
