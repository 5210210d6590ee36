load("@stdlib//checks.star", "names", "ready")
load("_course.star", "pods")

title = "Run a pod on every node"
topic = "workloads"
task = """
Run one pod with the label app=agent, from the image nginx, on every node: the
control plane, and nodes that join later, included.
"""

def everywhere():
    settle()
    assert.eq(sorted([p.spec.nodeName for p in pods("agent") if ready(p)]), names("nodes"))

def on_a_new_node():
    add_node("late")
    assert.contains([p.spec.nodeName for p in pods("agent")], "late")

checks = [
    (1, "each node has one", everywhere),
    (1, "a new node gets one", on_a_new_node),
]

hints = [
    "A DaemonSet looks like a Deployment without replicas.",
    "The control plane has a taint: kubectl describe node lab-control-plane.",
]

solution = """
kubectl apply -f - <<'EOF'
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
      containers: [{name: agent, image: nginx}]
EOF
"""

wrong = [
    solution.replace("tolerations:", "# tolerations:"),
]
