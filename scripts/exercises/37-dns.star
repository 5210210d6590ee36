load("@stdlib//manifests.star", "namespace", "service")
load("_course.star", "answers", "app", "pods", "up")

title = "Fix: a name that does not resolve"
topic = "network"
task = """
The pods of front call the address in their variable API_URL, and get "bad
address". The API is running, somewhere. Make the call work.
"""

def setup():
    apply([namespace("backend"), service("api", namespace = "backend")])
    app("api", "nginx", namespace = "backend")
    app("front", "busybox", command = ["sleep", "365d"], env = {"API_URL": "http://api"})

def reaches():
    up("deploy/front")
    front = pods("front")[0]
    assert.eq(answers(exec(front, "echo $API_URL").strip(), front).pod, pods("api", "backend")[0].metadata.name)

checks = [
    (1, "API_URL leads to the API", reaches),
]

hints = [
    "kubectl get services -A",
    "A short name is looked up only in the pod's own namespace. The next part of the name is the namespace.",
]

solution = "kubectl set env deployment/front API_URL=http://api.backend"

wrong = [
    solution.replace("api.backend", "backend.api"),
]
