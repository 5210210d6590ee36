load("_course.star", "app", "pods", "up")

title = "Guarantee resources"
topic = "configuration"
task = """
Give the pods of web 250m of CPU and 128Mi of memory, in such a way that their
QoS class is Guaranteed.
"""

def setup():
    app("web", "nginx")

def reserved():
    up("deploy/web")
    assert.eq(pods("web")[0].spec.containers[0].resources.requests, {"cpu": "250m", "memory": "128Mi"})

checks = [
    (1, "that much is reserved", reserved),
    (1, "the class is Guaranteed", lambda: assert.eq(pods("web")[0].status.qosClass, "Guaranteed")),
]

hints = [
    "kubectl set resources",
    "A pod is Guaranteed when its requests equal its limits.",
]

solution = "kubectl set resources deployment/web --limits=cpu=250m,memory=128Mi"

wrong = [
    solution.replace("limits", "requests"),
]
