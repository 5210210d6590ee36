load("_course.star", "app", "pods", "up")

title = "Keep replicas apart"
topic = "scheduling"
task = """
Make sure that the two pods of web never share a node, even if one of them
then has to wait.
"""

def setup():
    app("web", "nginx", replicas = 2, strategy = {"type": "Recreate"})

def apart():
    up("deploy/web")
    assert.eq(len(set([p.spec.nodeName for p in pods("web")])), 2)

def even_when_short():
    cordon("lab-worker2")
    delete(pods("web"))
    settle()
    assert.eq(sorted([p.spec.nodeName for p in pods("web")]), ["", "lab-worker"])

checks = [
    (1, "they run on two nodes", apart),
    (2, "with one node, one pod waits", even_when_short),
]

hints = [
    "kubectl explain pod.spec.affinity.podAntiAffinity",
    "The topologyKey that tells nodes apart is kubernetes.io/hostname.",
]

solution = """
kubectl patch deployment web -p '
spec:
  template:
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector: {matchLabels: {app: web}}'
"""

wrong = [
    solution.replace("kubernetes.io/hostname", "kubernetes.io/os"),
]
