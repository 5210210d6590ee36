load("@stdlib//manifests.star", "service")
load("_course.star", "answers", "app", "blocked", "visitor")

title = "Let only one client in"
topic = "network"
task = """
Any pod can reach the Service api. Allow only pods with the label app=front to
do so.
"""

def setup():
    app("api", "nginx")
    app("front", "nginx")
    apply([service("api"), service("front")])

checks = [
    (1, "front gets through", lambda: answers("http://api", visitor("front"))),
    (1, "other pods do not", lambda: blocked("http://api", visitor())),
    (1, "front itself is still open to all", lambda: answers("http://front")),
]

hints = [
    "Once a NetworkPolicy selects a pod, only what some policy allows gets in.",
    "spec.podSelector says whom it protects, and ingress.from whom it admits.",
]

solution = """
kubectl apply -f - <<'EOF'
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: api}
spec:
  podSelector: {matchLabels: {app: api}}
  ingress:
  - from: [{podSelector: {matchLabels: {app: front}}}]
EOF
"""

wrong = [
    solution.replace("{matchLabels: {app: api}}", "{}"),
]
