load("@stdlib//manifests.star", "service")
load("_course.star", "answers", "app", "blocked", "declare", "pods")

title = "Fix: a policy that blocks too much"
topic = "network"
task = """
A NetworkPolicy is meant to let front reach api and nothing else. Since it was
added, http://api fails too. Make it work, and keep admin out of reach.
"""

def setup():
    for name in ["api", "admin"]:
        app(name, "nginx")
        apply(service(name))
    app("front", "busybox", command = ["sleep", "365d"])
    declare("networking.k8s.io/v1", "NetworkPolicy", "front", {
        "podSelector": {"matchLabels": {"app": "front"}},
        "policyTypes": ["Egress"],
        "egress": [{"to": [{"podSelector": {"matchLabels": {"app": "api"}}}]}],
    })

checks = [
    (2, "front reaches http://api", lambda: answers("http://api", pods("front")[0])),
    (1, "it does not reach admin", lambda: blocked("http://" + get("service/admin").spec.clusterIP, pods("front")[0])),
]

hints = [
    "Try the Service's address instead of its name.",
    "Looking a name up is traffic too: port 53, over UDP.",
]

solution = """
kubectl apply -f - <<'EOF'
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: dns}
spec:
  podSelector: {matchLabels: {app: front}}
  policyTypes: [Egress]
  egress:
  - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
EOF
"""

wrong = [
    solution.replace("UDP", "TCP"),
    "kubectl delete networkpolicy front",
]
