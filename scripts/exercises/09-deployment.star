load("@stdlib//checks.star", "ready")
load("_course.star", "pods")

title = "Keep three pods running"
topic = "workloads"
task = """
Run three nginx pods with the label app=web, in such a way that one that is
deleted is replaced.
"""

def heals():
    delete(pods("web")[0])
    sleep(30)
    assert.eq(len([p for p in pods("web") if ready(p)]), 3)

checks = [
    (1, "three pods are ready", lambda: assert.eq(len([p for p in pods("web") if ready(p)]), 3)),
    (2, "a deleted pod is replaced", heals),
]

hints = [
    "A pod by itself has nobody to replace it.",
    "kubectl create deployment labels its pods app=NAME, and takes --replicas.",
]

solution = "kubectl create deployment web --image=nginx --replicas=3"

wrong = [
    "for i in 1 2 3; do kubectl run web$i --image=nginx -l app=web; done",
]
