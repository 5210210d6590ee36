load("_course.star", "app", "up")

title = "Fix: pods that are not admitted"
topic = "security"
task = """
The namespace default enforces the restricted Pod Security Standard, and
worker has no pods. Get one running, and keep the standard.
"""

def setup():
    label("namespace/default", {"pod-security.kubernetes.io/enforce": "restricted"})
    app("worker", "busybox", command = ["sleep", "365d"])

checks = [
    (2, "worker is ready", lambda: up("deploy/worker")),
    (1, "the standard is still enforced", lambda: assert.fails(lambda: run("root", "nginx"), "restricted")),
]

hints = [
    "kubectl get events lists every setting that is missing.",
    "The image runs as root unless you name another user.",
]

solution = """
kubectl patch deployment worker -p '
spec:
  template:
    spec:
      containers:
      - name: worker
        securityContext:
          runAsNonRoot: true
          runAsUser: 1000
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}'
"""

wrong = [
    solution.replace("runAsUser", "# runAsUser"),
    """
kubectl label namespace default pod-security.kubernetes.io/enforce-
kubectl rollout restart deployment/worker
""",
]
