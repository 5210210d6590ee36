load("@stdlib//checks.star", "restarts")
load("_course.star", "app", "pods", "up")

title = "Fix: exit status 137"
topic = "configuration"
task = """
The pods of cache die soon after they start. They need about 200Mi. Keep them
alive, with a memory limit of no more than 512Mi.
"""

image("example.com/cache", memory = "200Mi")

def setup():
    app("cache", "example.com/cache:1", limits = {"memory": "64Mi"})
    sleep("1m")

def still_limited():
    image("example.com/cache", memory = "520Mi")
    delete(pods("cache"))
    sleep("1m")
    assert.true(restarts(pods("cache")), "a pod that uses 520Mi is killed")

checks = [
    (2, "cache stays up", lambda: up("deploy/cache")),
    (1, "its memory is still limited", still_limited),
]

hints = [
    "See Last State in kubectl describe pod.",
    "It is the limit that kills, not the request.",
]

solution = "kubectl set resources deployment/cache --limits=memory=256Mi"

wrong = [
    solution.replace("256Mi", "4Gi"),
    solution.replace("256Mi", "128Mi"),
]
