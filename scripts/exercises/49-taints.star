load("@stdlib//manifests.star", "pod")
load("_course.star", "app", "pods", "up")

title = "Fix: a pod that no node takes"
topic = "scheduling"
task = """
The pod of trainer must run on the node gpu, which is reserved for such work,
but it is Pending. Get it there, and keep other pods out.
"""

def setup():
    add_node("gpu", labels = {"accelerator": "a100"}, taints = ["reserved=ml:NoSchedule"])
    app("trainer", "nginx", node_selector = {"accelerator": "a100"})

def placed():
    up("deploy/trainer")
    assert.eq(pods("trainer")[0].spec.nodeName, "gpu")

checks = [
    (2, "trainer runs on gpu", placed),
    (1, "other pods are kept out", lambda: assert.eq(create(pod("intruder", "nginx", node_selector = {"accelerator": "a100"})) and get("pod/intruder").spec.nodeName, "")),
]

hints = [
    "The pod's events say what each node has against it.",
    "A toleration repeats the taint's key, value and effect.",
]

solution = """
kubectl patch deployment trainer -p '
spec:
  template:
    spec:
      tolerations: [{key: reserved, value: ml, effect: NoSchedule}]'
"""

wrong = [
    "kubectl taint node gpu reserved-",
]
