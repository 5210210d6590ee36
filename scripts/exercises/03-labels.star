load("@stdlib//checks.star", "names")

title = "Select by label"
topic = "pods"
task = """
Six pods are running. Delete those that have both env=test and tier=front, and
give the label keep=yes to every pod with env=prod.
"""

def setup():
    for i, (env, tier) in enumerate([("test", "front"), ("prod", "front"), ("test", "back"), ("prod", "back"), ("test", "front"), ("dev", "front")]):
        run("p%d" % i, "nginx", labels = {"env": env, "tier": tier})

checks = [
    (1, "just those pods are gone", lambda: assert.eq(names("pods"), ["p1", "p2", "p3", "p5"])),
    (1, "just the prod pods have keep=yes", lambda: assert.eq(names(get("pods", selector = "keep=yes")), ["p1", "p3"])),
]

hints = [
    "kubectl get pods --show-labels",
    "-l takes several conditions with commas between them, for delete and label too.",
]

solution = """
kubectl delete pods -l env=test,tier=front
kubectl label pods -l env=prod keep=yes
"""

wrong = [
    solution.replace(",tier=front", ""),
]
