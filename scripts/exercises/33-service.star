load("_course.star", "answers", "app", "pods")

title = "Give pods one address"
topic = "network"
task = """
Make the pods of web reachable from other pods as http://web:8080. nginx
listens on port 80.
"""

def setup():
    app("web", "nginx", replicas = 2)

def survives():
    delete(pods("web"))
    settle()
    answers("http://web:8080")

checks = [
    (2, "http://web:8080 answers", lambda: answers("http://web:8080")),
    (1, "it still does once the pods are replaced", survives),
]

hints = [
    "kubectl expose creates a Service.",
    "port is the Service's, and targetPort the pods'.",
]

solution = "kubectl expose deployment web --port=8080 --target-port=80"

wrong = [
    solution.replace(" --target-port=80", ""),
]
