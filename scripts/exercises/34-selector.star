load("@stdlib//manifests.star", "service")
load("_course.star", "answers", "app", "pods")

title = "Fix: a Service with no endpoints"
topic = "network"
task = """
The pods of web are ready, but requests to http://web are refused. Fix that.
"""

def setup():
    app("web", "nginx", replicas = 2)
    apply(service("web", selector = {"name": "web"}))

def survives():
    delete(pods("web"))
    settle()
    answers("http://web")

checks = [
    (1, "http://web answers", lambda: answers("http://web")),
    (1, "it still does once the pods are replaced", survives),
]

hints = [
    "kubectl describe service web shows no endpoints.",
    "Compare its selector with kubectl get pods --show-labels.",
]

solution = "kubectl set selector service web app=web"

wrong = [
    "kubectl label pods -l app=web name=web",
]
