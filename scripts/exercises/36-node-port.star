load("_course.star", "app")

title = "Reach a Service from outside"
topic = "network"
task = """
Make web answer outside the cluster, on port 30080 of every node. Try it with
curl 172.18.0.3:30080.
"""

def setup():
    app("web", "nginx")

def on_every_node():
    for node in get("nodes"):
        assert.eq(curl("http://%s:30080" % node.status.addresses[0].address, timeout = 5).status, 200)

checks = [
    (1, "every node answers on 30080", on_every_node),
]

hints = [
    "A Service of the type NodePort opens a port on each node.",
    "The port is a random one unless you set nodePort.",
]

solution = "kubectl create service nodeport web --tcp=80:80 --node-port=30080"

wrong = [
    "kubectl expose deployment web --port=30080 --target-port=80 --type=NodePort",
]
