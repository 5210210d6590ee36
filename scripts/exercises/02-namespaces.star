load("_course.star", "up")

title = "Work in a namespace"
topic = "pods"
task = """
Create the namespace shop, and run a pod called cache from the image redis in
it. Leave nothing in the namespace default.
"""

checks = [
    (1, "cache is ready in shop", lambda: up("pod/cache", namespace = "shop")),
    (1, "default has no pods", lambda: assert.eq(get("pods"), [])),
]

hints = [
    "kubectl create namespace makes one.",
    "Every command takes -n NAMESPACE.",
]

solution = """
kubectl create namespace shop
kubectl run cache --image=redis -n shop
"""

wrong = [
    solution.replace(" -n shop", ""),
]
