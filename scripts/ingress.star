# Reaching pods from localhost through an Ingress, with kustomize and then with Helm
#
# A request passes a port that kind maps to a node, a controller that holds that node's port, and one of a Service's
# endpoints. The files are in the folder ingress.

load("@stdlib//checks.star", "names", "ready", "runs_on")

URL = "http://localhost:8080"
GATEWAY = "shop-control-plane"

def controller():
    settle()
    return wait("pods", namespace = "edge")[0]

def expect_no_answer():
    print(assert.fails(lambda: curl(URL), "Connection reset"))

def expect_spread():
    codes = sh("for x in {1..10}; do curl localhost:8080 -o /dev/null -w '%{http_code}\\n' -s; sleep 1; done").split()
    print(" ".join(codes))
    assert.eq(codes, ["200"] * 10)
    servers = sh("stern my-app --only-log-lines -i GET -e kube-probe | awk '{print $1}'").split()
    pods = names(get("pods"))
    for pod in pods:
        print(pod, "answered", len([s for s in servers if s == pod]))
    assert.eq((len(servers), len(pods)), (10, 3))
    assert.eq(set(servers), set(pods))

step("The kind config maps localhost:8080 to port 80 of one node, and labels that node")
print(cluster(config = "ingress/kind.yaml"))
assert.eq(names(get("nodes", selector = "ingress-ready=true")), [GATEWAY])
expect_no_answer()

step("A controller that merely tolerates that node may run on another, where no port is mapped")
print(kubectl("apply -f ingress/controller.yaml"))
assert.true(not runs_on(controller(), GATEWAY))
print(kubectl("get pods -n edge -o wide"))
expect_no_answer()

step("Older manifests for kind select ingress-ready. With that patched in, the controller answers, but has no route")
patch("deploy/controller", {"spec": {"template": {"spec": {"nodeSelector": {"ingress-ready": "true"}}}}}, namespace = "edge")
assert.true(runs_on(controller(), GATEWAY))
print(kubectl("get pods -n edge -o wide"))
assert.eq(curl(URL).status, 404)

step("An overlay changes the base's image and sets the number of replicas")
base = kustomize("build ingress/base")
overlay = kustomize("build ingress/overlays/development")
print(sh("grep -E 'image:|replicas:'", stdin = overlay))
assert.true("image: nginx:latest" in base and "replicas:" not in base)
assert.true("image: nginx:stable-alpine" in overlay and "replicas: 3" in overlay)

step("Once it is applied, ten requests succeed, and the logs show that they reached all three pods")
print(kubectl("apply -f -", stdin = overlay))
print(wait("pods"))
print(get("ingress"))
assert.eq(get("ingress/my-app").status.loadBalancer.ingress[0].hostname, "localhost")
expect_spread()

step("The same manifests remove it all again")
print(kubectl("delete -f -", stdin = overlay))
print(kubectl("delete -f ingress/controller.yaml"))
settle()
assert.eq(get("pods"), [])
expect_no_answer()

step("With Helm's default values, the controller is ready, but runs on a worker and holds no port of it")
print(helm("install edge ingress/charts/controller -n edge --create-namespace --wait"))
pod = controller()
assert.true(ready(pod) and not runs_on(pod, GATEWAY))
assert.eq(pod.spec.containers[0].ports[0].hostPort, 0)
expect_no_answer()

step("It needs three values: a hostPort, a toleration for the control plane, and the nodeSelector")
print(sh("helm template ingress/charts/controller -f ingress/kind-values.yaml | grep -E 'hostPort|tolerations|nodeSelector'"))
print(helm("upgrade edge ingress/charts/controller -n edge -f ingress/kind-values.yaml --wait"))
pod = controller()
assert.true(runs_on(pod, GATEWAY))
assert.eq(pod.spec.containers[0].ports[0].hostPort, 80)

step("The application's chart names no class, and this controller, unlike the first, ignores such an Ingress")
print(helm("install my-app ingress/charts/my-app --wait"))
print(get("ingress"))
assert.true(ready("deploy/my-app") and not get("ingress/my-app").spec.ingressClassName)
assert.eq(curl(URL).status, 404)
complaint = stern("controller -n edge --only-log-lines -o raw -i Ignoring")
print(complaint)
assert.contains(complaint, "ingress does not contain a valid IngressClass")

step("With the class set, the requests are spread as before")
print(helm("upgrade my-app ingress/charts/my-app --set ingress.className=nginx --wait"))
print(get("ingress"))
expect_spread()

step("Helm keeps each revision in a Secret, and uninstalling removes those too")
print(helm("list --all-namespaces"))
assert.eq(names(get("secrets", selector = "owner=helm")), ["sh.helm.release.v1.my-app.v1", "sh.helm.release.v1.my-app.v2"])
print(helm("uninstall my-app") + helm("uninstall edge -n edge"))
settle()
assert.eq((get("secrets"), get("pods"), get("pods", namespace = "edge")), ([], [], []))
expect_no_answer()
