load("_course.star", "app", "pods", "up")

title = "Tell a pod where it is"
topic = "configuration"
task = """
Give each pod of web a variable NODE that holds the name of the node that it
runs on.
"""

def setup():
    app("web", "nginx", replicas = 2)

def each_knows():
    up("deploy/web")
    add_node("late")
    cordon(["lab-worker", "lab-worker2"])
    delete(pods("web")[0])
    for p in wait(pods("web")):
        assert.eq(exec(p, "echo $NODE").strip(), p.spec.nodeName)

checks = [
    (1, "each pod knows its node", each_knows),
]

hints = [
    "kubectl explain pod.spec.containers.env.valueFrom.fieldRef",
    "The node is in the pod's spec.nodeName.",
]

solution = """
kubectl patch deployment web -p '
spec:
  template:
    spec:
      containers:
      - name: web
        env:
        - name: NODE
          valueFrom: {fieldRef: {fieldPath: spec.nodeName}}'
"""

wrong = [
    "kubectl set env deployment/web NODE=lab-worker",
]
