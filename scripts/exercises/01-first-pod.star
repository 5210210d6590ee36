load("_course.star", "answers", "up")

title = "Run a pod"
topic = "pods"
task = """
Start a pod called web from the image nginx:1.27.
"""

checks = [
    (1, "the pod web is ready", lambda: up("pod/web")),
    (1, "it is nginx 1.27 that answers", lambda: assert.contains(answers("http://" + get("pod/web").status.podIP).headers["Server"], "nginx/1.27")),
]

hints = [
    "kubectl run --help shows how to start one pod.",
    "kubectl run NAME --image=IMAGE, and then kubectl get pods.",
]

solution = "kubectl run web --image=nginx:1.27"

wrong = [
    solution.replace("1.27", "1.26"),
    "kubectl create deployment web --image=nginx:1.27",
]
