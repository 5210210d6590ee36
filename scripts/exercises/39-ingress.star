load("@stdlib//manifests.star", "service")
load("_course.star", "app", "declare", "visitor")

title = "Route by host name"
topic = "network"
task = """
An ingress controller of the class nginx is running. Have it send every
request for shop.example to the Service shop, and no others.
"""

image("example.com/shop", ports = [80])

def setup():
    app("shop", "example.com/shop:1")
    apply([service("shop"), service("gateway")])
    sh("kubectl create clusterrolebinding gateway --clusterrole=cluster-admin --serviceaccount=default:gateway; kubectl create serviceaccount gateway")
    own = [{"name": "POD_" + field.upper(), "valueFrom": {"fieldRef": {"fieldPath": "metadata." + field}}} for field in ["name", "namespace"]]
    app("gateway", "registry.k8s.io/ingress-nginx/controller:v1.12.1", {"env": own}, {"serviceAccountName": "gateway"}, args = ["/nginx-ingress-controller"])
    declare("networking.k8s.io/v1", "IngressClass", "nginx", {"controller": "k8s.io/ingress-nginx"})

def status(host, path):
    sleep(10)
    return curl("http://gateway" + path, from_pod = visitor(), headers = {"Host": host}).status

checks = [
    (1, "shop.example/ is served", lambda: assert.eq(status("shop.example", "/"), 200)),
    (1, "so is shop.example/cart", lambda: assert.eq(status("shop.example", "/cart"), 200)),
    (1, "other hosts are not", lambda: assert.eq(status("other.example", "/"), 404)),
]

hints = [
    "kubectl create ingress --help has examples. Name the class.",
    "A path of the type Exact covers nothing below it.",
]

solution = "kubectl create ingress shop --class=nginx --rule='shop.example/*=shop:80'"

wrong = [
    solution.replace("/*", "/"),
    solution.replace("shop.example", ""),
]
