# What --record stores, for a Deployment and for a claim
#
# Recording writes the command that made a change into one annotation. A Deployment copies its annotations to the
# ReplicaSet of each revision, which is where rollout history reads them. Nothing else is special about it.

load("@stdlib//checks.star", "has_condition", "ready")
load("@stdlib//manifests.star", "claim", "deployment", "pod")

CAUSE = "kubernetes.io/change-cause"
REVISION = "deployment.kubernetes.io/revision"

def annotations(target):
    return get(target).metadata.annotations

def causes():
    return [(h.revision, h.change_cause) for h in rollout_history("deploy/nginx")]

def start_again():
    delete("deploy/nginx", ignore_not_found = True, cascade = "foreground")
    print(create(deployment("nginx", "nginx:1.19.0")))
    rollout_status("deploy/nginx")
    sleep("5m")

def use_image(image):
    def change(manifest):
        manifest["spec"]["template"]["spec"]["containers"][0]["image"] = image

    return change

step("A new Deployment is at revision 1, and has no change cause")
start_again()
print(describe("deploy/nginx"))
assert.eq(annotations("deploy/nginx"), {REVISION: "1"})
assert.true(has_condition("deploy/nginx", "Available"))
[old] = get("rs")

step("A recorded edit stores its command line in an annotation")
print(edit("deploy/nginx", use_image("nginx:1.19.1"), record = True))
progress = rollout_status("deploy/nginx")
print(progress)
print(yaml.encode(annotations("deploy/nginx")).strip())
assert.contains(progress, 'deployment "nginx" successfully rolled out')
assert.eq(annotations("deploy/nginx"), {REVISION: "2", CAUSE: "kubectl edit deploy/nginx --record=true"})

step("The rollout started a new ReplicaSet before it emptied the old one")
print(events("deploy/nginx"))
[new] = [rs for rs in get("rs") if rs.spec.replicas == 1]
assert.eq([e.message for e in events("deploy/nginx")], [
    "Scaled up replica set %s from 0 to 1" % old.metadata.name,
    "Scaled up replica set %s from 0 to 1" % new.metadata.name,
    "Scaled down replica set %s from 1 to 0" % old.metadata.name,
])

step("The history shows the cause beside the revision")
print(rollout_history("deploy/nginx"))
assert.eq(causes(), [(1, None), (2, "kubectl edit deploy/nginx --record=true")])
assert.eq([h.template.spec.containers[0].image for h in rollout_history("deploy/nginx")], ["nginx:1.19.0", "nginx:1.19.1"])

step("Beware: a later change that is not recorded inherits that cause")
print(set_image("deploy/nginx", {"nginx": "nginx:1.19.2"}))
rollout_status("deploy/nginx")
print(rollout_history("deploy/nginx"))
assert.eq(causes()[-1], (3, "kubectl edit deploy/nginx --record=true"))

step("Without recording, the same edit makes a revision with no cause")
start_again()
print(edit("deploy/nginx", use_image("nginx:1.19.1")))
assert.contains(rollout_status("deploy/nginx"), "successfully rolled out")
print(rollout_history("deploy/nginx"))
assert.eq(annotations("deploy/nginx"), {REVISION: "2"})
assert.eq(causes(), [(1, None), (2, None)])
delete("deploy/nginx", cascade = "foreground")

def sizes():
    """The size of the volume, and that of the claim as its user sees it."""
    data = get("pvc/data")
    return get("pv", data.spec.volumeName).spec.capacity["storage"], data.status.capacity["storage"]

step("A pod gets a volume of 1Gi through a claim")
server = pod("server", "nginx", port = 80, claims = {"data": "/usr/share/nginx/html"})
print(apply([claim("data", "1Gi", storage_class = "standard"), server]))
wait("pod/server", "Ready")
print(get("pv,pvc,pod"))
assert.eq(get("pvc/data").status.phase, "Bound")
assert.eq(sizes(), ("1Gi", "1Gi"))

def enlarge(manifest):
    manifest["spec"]["resources"]["requests"]["storage"] = "2Gi"

step("An edit of a claim is recorded in the same annotation")
print(edit("pvc/data", enlarge, record = True))
sleep("1m")
print(describe("pvc/data"))
assert.eq(annotations("pvc/data")[CAUSE], "kubectl edit pvc/data --record=true")

step("The volume has grown, but the claim waits for its pod to start again")
print(get("pv,pvc,pod"))
assert.eq(sizes(), ("2Gi", "1Gi"))
assert.true(has_condition("pvc/data", "FileSystemResizePending"))
assert.true(ready("pod/server"))

step("Once the pod is recreated, the claim has the new size")
print(delete("pod/server"))
print(apply(server))
wait("pod/server", "Ready")
print(get("pv,pvc,pod"))
assert.eq(sizes(), ("2Gi", "2Gi"))
assert.true(not has_condition("pvc/data", "FileSystemResizePending"))

step("A claim has no revisions, so rollout has nothing to show for it")
print(assert.fails(lambda: rollout_status("pvc/data"), "no status viewer has been implemented for PersistentVolumeClaim"))
print(assert.fails(lambda: rollout_history("pvc/data"), 'error retrieving history for "PersistentVolumeClaim"'))
