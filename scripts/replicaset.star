# How a ReplicaSet heals, lets go of and adopts its pods
#
# A ReplicaSet does one thing: it keeps the number of pods that match its selector equal to spec.replicas.
# Everything in this lab follows from that.

load("@stdlib//checks.star", "names", "owned_by", "ready")

def blue(replicas):
    return """
    apiVersion: apps/v1
    kind: ReplicaSet
    metadata:
      name: blue
    spec:
      replicas: %d
      selector:
        matchLabels:
          app: blue
      template:
        metadata:
          labels:
            app: blue
        spec:
          containers:
          - name: web
            image: nginx:1.27
            ports:
            - containerPort: 80
            env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            resources:
              limits:
                cpu: 50m
                memory: 64Mi
    """ % replicas

step("A ReplicaSet creates the pods that it is asked for")
print(apply(blue(3)))
settle()
print(get("rs/blue"))
print(get("pods"))
assert.matches(get("rs/blue"), {"spec": {"replicas": 3}, "status": {"replicas": 3, "readyReplicas": 3}})
original = get("pods")
assert.eq(len(original), 3)
assert.true(ready(original))

step("A deleted pod is replaced, and a watch shows how")
sleep("1m")
changes = watch("pods")
victim = original[0]
print(delete(victim))
settle()
print(changes)
assert.eq(len(get("pods")), 3)
assert.true(ready(get("pods")))
assert.true(victim.metadata.name not in names("pods"))

[added] = [e for e in changes.events() if e.type == "ADDED"]
[deleted] = [e for e in changes.events() if e.type == "DELETED"]
replacement = added.object.metadata.name
assert.eq(deleted.object.metadata.name, victim.metadata.name)
assert.matches(str(changes), r"(?s){0} +0/1 +Pending.*{0} +0/1 +ContainerCreating.*{0} +1/1 +Running".format(replacement))

print("\nThe replacement is created as soon as the old pod is Terminating, without waiting for it to go.")
terminating = changes.events()[0]
assert.contains(str(terminating.object), "Terminating")
assert.lt(added.time, deleted.time)
assert.lt(added.time - terminating.time, time.second)
changes.stop()

step("The ReplicaSet's events say who created the replacement")
print(describe("rs/blue"))
assert.matches(describe("rs/blue"), "Pods Status: +3 Running / 0 Waiting / 0 Succeeded / 0 Failed")
assert.eq([e.reason for e in events("rs/blue")], ["SuccessfulCreate"] * 4)
assert.matches(events("rs/blue")[-1], {"message": "Created pod: " + replacement, "source": {"component": "replicaset-controller"}})

step("Deleting the ReplicaSet deletes its pods")
print(delete("rs/blue"))
settle()
print(get("pods"))
assert.eq(get("pods"), [])
assert.eq(get("rs"), [])

step("Each pod names its owner, which is how the garbage collector found them")
print(apply(blue(3)))
settle()
pods = get("pods")
print(yaml.encode(pods[0].metadata.ownerReferences).strip())
assert.matches(pods[0].metadata.ownerReferences, [{"kind": "ReplicaSet", "name": "blue", "controller": True, "blockOwnerDeletion": True}])
assert.true(owned_by(pods, "rs/blue"))

step("With cascade=\"orphan\", the pods outlive the ReplicaSet and have no owner")
print(delete("rs/blue", cascade = "orphan"))
settle()
orphans = get("pods")
print(orphans)
assert.eq(get("rs"), [])
assert.eq(names(orphans), names(pods))
assert.true(ready(orphans))
assert.eq([pod.metadata.ownerReferences for pod in orphans], [[], [], []])

step("A new ReplicaSet for two adopts all three, and deletes one")
print(apply(blue(2)))
settle()
print(get("pods"))
assert.eq(len(get("pods")), 2)
assert.true(owned_by("pods", "rs/blue"))
[surplus] = [name for name in names(orphans) if name not in names("pods")]

print("\nIt had no pod to create, so its only event is the deletion.")
print(events(get("rs/blue")))
assert.eq([(e.reason, e.message) for e in events(get("rs/blue"))], [("SuccessfulDelete", "Deleted pod: " + surplus)])

delete("rs/blue")
settle()
assert.eq(get("pods"), [])

step("A changed template leaves the running pods as they are")
manifest = yaml.decode(blue(2))
print(apply(manifest))
eventually(lambda: "ContainerCreating" in str(get("pods")))
settle()
before = get("pods")

manifest["spec"]["template"]["metadata"]["labels"]["env"] = "prod"
print(apply(manifest))
settle()
print(get("pods", show_labels = True))
assert.eq(get("rs/blue").spec.template.metadata.labels, {"app": "blue", "env": "prod"})
assert.eq(names("pods"), names(before))
assert.eq(get("pods", selector = "env=prod"), [])

step("Only a pod that is created afterwards comes from the new template")
sleep("1m")
print(delete(before[0]))
settle()
print(get("pods", show_labels = True))
[fresh] = get("pods", selector = "env=prod")
assert.eq(events("rs/blue")[-1].message, "Created pod: " + fresh.metadata.name)
assert.eq(get(before[1]).metadata.labels, {"app": "blue"})
print("\nTo replace all pods when the template changes, use a Deployment: see the lab change-cause.")
