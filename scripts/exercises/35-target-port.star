load("@stdlib//manifests.star", "service")
load("_course.star", "answers", "app")

title = "Fix: endpoints that refuse"
topic = "network"
task = """
The Service api has endpoints, yet requests to http://api are refused. Fix
that.
"""

def setup():
    app("api", "busybox", command = ["sh", "-c", "echo ok > /tmp/index.html; exec httpd -f -p 9090 -h /tmp"], port = 8080)
    apply(service("api", target_port = 8080))

checks = [
    (1, "http://api answers", lambda: answers("http://api")),
]

hints = [
    "containerPort is only a note: it opens nothing.",
    "The container's command says where it really listens.",
]

solution = "kubectl patch service api -p 'spec: {ports: [{port: 80, targetPort: 9090}]}'"

wrong = [
    solution.replace("9090", "80"),
]
