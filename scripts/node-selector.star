# Running pods only on the nodes that have a label
#
# A pod's nodeSelector lists labels. The scheduler considers only the nodes that have all of them.

load("@stdlib//checks.star", "names", "ready", "runs_on")

def controller(replicas):
    return """
    apiVersion: v1
    kind: ReplicationController
    metadata:
      name: web
    spec:
      replicas: %d
      selector:
        app: web
      template:
        metadata:
          labels:
            app: web
        spec:
          nodeSelector:
            type: app2
          containers:
          - name: web
            image: nginx
            ports:
            - containerPort: 80
    """ % replicas

step("At first a node has only the labels that describe it, such as its host name")
print(get("nodes", label_columns = ["kubernetes.io/hostname", "type"]))
for node in get("nodes"):
    assert.eq(node.metadata.labels["kubernetes.io/hostname"], node.metadata.name)
assert.eq(get("nodes", selector = "type"), [])

step("Any key and value will do as a label of our own")
print(label("node/lab-worker", {"type": "app1"}))
print(label("node/lab-worker2", {"type": "spare"}))
assert.eq(names(get("nodes", selector = "type")), ["lab-worker", "lab-worker2"])

step("Changing a label's value has to be asked for")
print(assert.fails(lambda: label("node/lab-worker2", {"type": "app2"}), "already has a value (spare)"))
print(label("node/lab-worker2", {"type": "app2"}, overwrite = True))
print(get("nodes", label_columns = ["type"]))
assert.eq(names(get("nodes", selector = "type=app1")), ["lab-worker"])
assert.eq(names(get("nodes", selector = "type=app2")), ["lab-worker2"])

step("Pods that select type=app2 all run on that node, though the other is empty")
print(apply(controller(3)))
settle()
print(get("pods", output = "wide"))
first = get("pods")
assert.eq(len(first), 3)
assert.true(ready(first))
assert.true(runs_on(first, "lab-worker2"))

step("So do the pods that are added later")
sleep("3m")
print(apply(controller(5)))
settle()
print(get("pods", output = "wide"))
assert.eq(len([name for name in names("pods") if name not in names(first)]), 2)
assert.eq(get("rc/web").status.readyReplicas, 5)
assert.true(runs_on("pods", "lab-worker2"))

step("The selector counts only at scheduling: without the label, old pods stay and a new one waits")
print(label("node/lab-worker2", {"type": None}))
print(scale("rc/web", 6))
settle()
print(get("pods"))
assert.eq(get("rc/web").status.readyReplicas, 5)
[waiting] = get("pods", field_selector = "status.phase=Pending")
print(events(waiting))
assert.eq(events(waiting)[-1].reason, "FailedScheduling")
assert.contains(events(waiting)[-1].message, "2 node(s) didn't match Pod's node affinity/selector")

step("It is scheduled as soon as some node matches")
print(label("node/lab-worker", {"type": "app2"}, overwrite = True))
print(get(wait(waiting, "Ready"), output = "wide"))
assert.true(runs_on(get(waiting), "lab-worker"))
