# Made each state-v*.json, and is here to make the fixture of the next format. It gives every controller something to remember.
load("@stdlib//manifests.star", "claim", "deployment", "pod", "secret", "service")

apply([
    deployment("web", "nginx:1.26", replicas = 2, requests = {"cpu": "100m"}),
    service("web", type = "NodePort"),
    secret("key", {"word": "sesame"}),
    claim("data"),
    pod("diary", "busybox", claims = {"data": "/data"}, command = ["sh", "-c", "echo start >> /data/starts; echo written; sleep 100000"]),
    pod("crash", "busybox", command = ["sh", "-c", "echo failing; exit 3"]),
    {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "sites.example.com"},
        "spec": {"group": "example.com", "scope": "Namespaced", "names": {"kind": "Site", "plural": "sites"}, "versions": [
            {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}},
        ]},
    },
])
settle()
apply({"apiVersion": "example.com/v1", "kind": "Site", "metadata": {"name": "shop"}, "spec": {"visits": 9007199254740993}})
image("ledger", ports = [9000])
run("ledger", "ledger")
kubectl("set image deploy/web web=nginx:1.27")
kubectl("autoscale deploy/web --min=2 --max=4")
kubectl("create cronjob tick --image=busybox '--schedule=*/10 * * * *' -- echo tick")
kubectl("create job doomed --image=busybox -- false")
sleep("4m")
exec("diary", "echo kept > /tmp/note")
add_node("spare")
settle()
stop_node("spare")
sleep("2m")
