load("_course.star", "app", "pods", "up")

title = "Roll out a new version"
topic = "workloads"
task = """
Move the Deployment web to nginx:1.27, and have its history give "upgrade to
1.27" as the cause. Afterwards, timeline("deploy/web") draws what happened.
"""

def setup():
    app("web", "nginx:1.26", replicas = 3)

def upgraded():
    up("deploy/web")
    assert.eq([p.spec.containers[0].image for p in pods("web")], ["nginx:1.27"] * 3)

checks = [
    (2, "three pods run nginx:1.27", upgraded),
    (1, "the history gives the cause", lambda: assert.eq(rollout_history("deploy/web")[-1].change_cause, "upgrade to 1.27")),
]

hints = [
    "kubectl set image starts a rollout.",
    "The history shows the annotation kubernetes.io/change-cause.",
]

solution = """
kubectl set image deployment/web web=nginx:1.27
kubectl annotate deployment/web kubernetes.io/change-cause='upgrade to 1.27'
"""

wrong = [
    solution.replace("kubernetes.io/", ""),
]
