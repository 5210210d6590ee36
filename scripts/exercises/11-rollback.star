load("_course.star", "app", "container", "up")

title = "Fix: two bad releases"
topic = "workloads"
task = """
The last two releases of web were both bad. Go back to the last revision that
worked.
"""

def setup():
    for tag in ["1.25", "1.26", "1.72", "1.73"]:
        app("web", "nginx:" + tag, replicas = 2)
        settle()

checks = [
    (1, "web is ready", lambda: up("deploy/web")),
    (1, "it runs the last good version", lambda: assert.eq(container("deploy/web").image, "nginx:1.26")),
]

hints = [
    "kubectl rollout history --revision=N shows what each one ran.",
    "A plain undo goes back only one revision.",
]

solution = "kubectl rollout undo deployment/web --to-revision=2"

wrong = [
    solution.replace(" --to-revision=2", ""),
    solution.replace("=2", "=1"),
]
