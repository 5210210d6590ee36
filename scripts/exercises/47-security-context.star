load("_course.star", "app", "up")

title = "Drop root"
topic = "security"
task = """
Make the container of worker run as the user 1000, with a root file system
that it cannot write to, not even in /tmp.
"""

def setup():
    app("worker", "busybox", command = ["sleep", "365d"])

checks = [
    (1, "it runs as 1000", lambda: assert.eq(exec(up("deploy/worker"), "id -u"), "1000\n")),
    (1, "it cannot write", lambda: assert.fails(lambda: exec("deploy/worker", "touch /tmp/x"), "Read-only")),
]

hints = [
    "kubectl explain pod.spec.containers.securityContext",
    "Check with kubectl exec deployment/worker -- id.",
]

solution = """
kubectl patch deployment worker -p '
spec:
  template:
    spec:
      containers:
      - name: worker
        securityContext: {runAsUser: 1000, readOnlyRootFilesystem: true}'
"""

wrong = [
    solution.replace("runAsUser: 1000", "runAsNonRoot: true"),
]
