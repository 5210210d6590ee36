load("_course.star", "app", "container", "up")

title = "Fix: killed while starting"
topic = "health"
task = """
The pods of ledger need 90 seconds to start, and never get that far. Let them
start, and keep the liveness probe as quick as it is.
"""

image("example.com/ledger", startup_time = 90, ports = [8080])

def setup():
    probe = {"httpGet": {"path": "/", "port": 8080}, "periodSeconds": 5}
    app("ledger", "example.com/ledger:1", {"livenessProbe": probe, "readinessProbe": probe})
    sleep("3m")

checks = [
    (2, "ledger stays up", lambda: up("deploy/ledger")),
    (1, "a hang is still noticed in 15 seconds", lambda: assert.matches(container("deploy/ledger").livenessProbe, {"periodSeconds": 5, "failureThreshold": 3})),
]

hints = [
    "The events say who kills the container.",
    "A startupProbe holds the other probes back until it has succeeded.",
]

solution = """
kubectl patch deployment ledger -p '
spec:
  template:
    spec:
      containers:
      - name: ledger
        startupProbe:
          httpGet: {path: /, port: 8080}
          periodSeconds: 5
          failureThreshold: 30'
"""

wrong = [
    solution.replace("startupProbe", "livenessProbe"),
    solution.replace("30", "3"),
]
