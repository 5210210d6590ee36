load("_course.star", "app", "declare", "up")

title = "Fix: a Deployment with no pods"
topic = "configuration"
task = """
The Deployment web wants three pods and has none, not even pending ones. Get
all three running, and leave the ResourceQuota as it is.
"""

def setup():
    declare("v1", "ResourceQuota", "team", {"hard": {"requests.cpu": "1"}})
    app("web", "nginx", replicas = 3)

checks = [
    (2, "three pods are ready", lambda: assert.eq(up("deploy/web").status.readyReplicas, 3)),
    (1, "the quota is the same", lambda: assert.eq(get("quota/team").spec.hard, {"requests.cpu": "1"})),
]

hints = [
    "It is the ReplicaSet that creates pods, so the events are there.",
    "Under a quota on requests, every pod must state one, and the sum must fit.",
]

solution = "kubectl set resources deployment/web --requests=cpu=200m"

wrong = [
    solution.replace("200m", "500m"),
    """
kubectl delete quota team
kubectl rollout restart deployment/web
""",
]
