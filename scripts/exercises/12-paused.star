load("_course.star", "app", "pods")

title = "Fix: a change that does not roll out"
topic = "workloads"
task = """
A colleague set the image of web to nginx:1.27, but the pods still run 1.26.
Get the change out.
"""

def setup():
    rollout_status(app("web", "nginx:1.26", replicas = 2))
    rollout_pause("deploy/web")
    set_image("deploy/web", {"web": "nginx:1.27"})

checks = [
    (1, "the pods run nginx:1.27", lambda: assert.eq([p.spec.containers[0].image for p in pods("web")], ["nginx:1.27"] * 2)),
]

hints = [
    "Look at the conditions in kubectl describe deployment web.",
    "kubectl rollout has a pair of commands for this.",
]

solution = "kubectl rollout resume deployment/web"

wrong = [
    "kubectl delete pods -l app=web",
]
