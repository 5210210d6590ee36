# The model of ingress-nginx, checked against that project's documentation.

load("@stdlib//manifests.star", "deployment", "service")

def install(flags = []):
    """A controller on the node at 172.18.0.3, and two backends that echo what they are asked."""
    image("echo", ports = [80], handler = lambda request: "%s %s" % (request.pod.split("-")[0], request.path))
    controller = deployment("nginx", "registry.k8s.io/ingress-nginx/controller:v1.13.0", node_selector = {"kubernetes.io/hostname": "lab-worker"})
    controller["spec"]["template"]["spec"]["containers"][0] |= {
        "args": ["/nginx-ingress-controller", "--validating-webhook=:8443", "--validating-webhook-certificate=/etc/hosts"] + flags,
        "ports": [{"containerPort": port, "hostPort": port} for port in [80, 443]],
    }
    apply("""
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: nginx}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: default, namespace: default}]
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: nginx}, spec: {controller: k8s.io/ingress-nginx}}
""")
    apply([controller, service("nginx", 443, 8443)] + [each for name in ["a", "b"] for each in [deployment(name, "echo"), service(name)]])
    settle()

def backend(name):
    return {"service": {"name": name, "port": {"number": 80}}}

def ingress(name, rules, annotations = {}, **spec):
    spec["rules"] = [{"host": host, "http": {"paths": [{"path": path, "pathType": kind, "backend": backend(to)}]}} for host, path, kind, to in rules]
    metadata = {"name": name, "annotations": {"nginx.ingress.kubernetes.io/" + key: value for key, value in annotations.items()}}
    return apply({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": metadata, "spec": {"ingressClassName": "nginx"} | spec})

def ask(path = "/", host = "shop.example", scheme = "http", **headers):
    response = curl(scheme + "://172.18.0.3" + path, headers = headers | {"Host": host})
    return str(response) if response.status == 200 else (response.status, response.headers.get("Location"))

def test_hosts_and_path_types():
    install()
    ingress("site", [("shop.example", "/api", "Prefix", "a"), ("shop.example", "/api", "Exact", "b"), ("*.example", "/x", "ImplementationSpecific", "b")])
    assert.eq([ask(path) for path in ["/api", "/api/", "/api/v1", "/apiary", "/x"]], ["b /api", "a /api/", "a /api/v1", (404, None), (404, None)])
    assert.eq([ask("/xy", host) for host in ["blog.example", "deep.blog.example"]], ["b /xy", (404, None)])
    assert.eq(get("ingress/site").status.loadBalancer.ingress[0].ip, "172.18.0.3")
    ingress("fallback", [], defaultBackend = backend("a"))
    assert.eq(ask("/any", "other.test"), "a /any")

def test_classes():
    install()
    for name, answer in [(None, (404, None)), ("traefik", (404, None)), ("nginx", "a /")]:
        ingress("site", [("", "/", "Prefix", "a")], ingressClassName = name)
        assert.eq(ask(), answer)
    assert.contains(logs("deploy/nginx"), "ingress does not contain a valid IngressClass")

def test_watching_without_a_class():
    install(["--watch-ingress-without-class"])
    ingress("site", [("", "/", "Prefix", "a")], ingressClassName = None)
    assert.eq(ask(), "a /")

def test_failures():
    install()
    ingress("site", [("", "/a", "Prefix", "a"), ("", "/b", "Prefix", "b"), ("", "/gone", "Prefix", "gone")])
    scale("deploy/a", 0)
    patch("svc/b", {"spec": {"ports": [{"port": 80, "targetPort": 81}]}})
    assert.eq([ask(path)[0] for path in ["/a", "/b", "/gone"]], [503, 502, 503])
    scale("deploy/nginx", 0)
    settle()
    assert.fails(ask, "Connection refused")
    assert.eq(get("ingress/site").status.loadBalancer.ingress, [])

def test_the_controller_needs_its_role():
    install()
    delete("clusterrolebinding/nginx")
    delete("pods", selector = "app=nginx")
    settle()
    assert.contains(logs("deploy/nginx"), 'cannot list resource "ingresses"')

def test_rewrites_and_redirects():
    install()
    ingress("strip", [("shop.example", "/app(/|$)(.*)", "ImplementationSpecific", "a")], {"rewrite-target": "/$2"})
    ingress("moved", [("old.example", "/", "Prefix", "a")], {"permanent-redirect": "https://new.example"})
    ingress("root", [("root.example", "/", "Prefix", "a")], {"app-root": "/home"})
    ingress("secure", [("tls.example", "/", "Prefix", "a")], tls = [{"hosts": ["tls.example"], "secretName": "tls"}])
    assert.eq([ask(path) for path in ["/app", "/APP/x/y", "/apple"]], ["a /", "a /x/y", (404, None)])
    assert.eq([ask("/", host + ".example") for host in ["old", "root"]], [(301, "https://new.example"), (302, "http://root.example/home")])
    assert.eq([ask("/x", "tls.example", scheme) for scheme in ["http", "https"]], [(308, "https://tls.example/x"), "a /x"])

def test_canary():
    install()
    ingress("main", [("", "/", "Prefix", "a")])
    ingress("next", [("", "/", "Prefix", "b")], {"canary": "true", "canary-weight": "25", "canary-by-header": "Try", "canary-by-cookie": "try"})
    share = len([_ for _ in range(400) if ask() == "b /"])
    assert.true(70 < share and share < 130)
    assert.eq(set([(ask(Try = "always"), ask(Try = "never"), ask(Cookie = "try=always")) for _ in range(20)]), set([("b /", "a /", "b /")]))

def test_the_webhook():
    install()
    apply("""
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: nginx}
webhooks:
- name: validate.nginx.example
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {name: nginx, namespace: default}}
  rules: [{apiGroups: [networking.k8s.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [ingresses]}]
""")
    ingress("first", [("", "/", "Prefix", "a")], {"limit-rps": "1"})
    assert.contains(printed(), "does not simulate the annotation nginx.ingress.kubernetes.io/limit-rps")
    assert.fails(lambda: ingress("second", [("", "/", "Prefix", "b")]), 'host "_" and path "/" is already defined in ingress default/first')
    assert.fails(lambda: ingress("second", [("", "/(.*)", "Prefix", "b")]), "cannot be used with pathType Prefix")
    assert.fails(lambda: ingress("second", [("", "/b", "Prefix", "b")], {"server-snippet": ""}), "Snippet directives are disabled")
    scale("deploy/nginx", 0)
    settle()
    assert.fails(lambda: ingress("second", [("", "/b", "Prefix", "b")]), "connection refused")
