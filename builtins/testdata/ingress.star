# The model of ingress-nginx, checked against that project's documentation and source.

load("@stdlib//manifests.star", "configmap", "deployment", "pod", "secret", "service")

WEBHOOK = ["--validating-webhook=:8443", "--validating-webhook-certificate=/etc/hosts"]

def install(flags = [], tag = "v1.13.0"):
    """A controller on the node at 172.18.0.3, and two backends that echo what they are asked."""
    image("echo", ports = [80], handler = lambda request: "%s %s" % (request.pod.split("-")[0], request.path))
    controller = deployment("nginx", "registry.k8s.io/ingress-nginx/controller:" + tag, node_selector = {"kubernetes.io/hostname": "lab-worker"})
    controller["spec"]["template"]["spec"]["containers"][0] |= {
        "args": ["/nginx-ingress-controller", "--configmap=default/nginx"] + WEBHOOK + flags,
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
    assert.eq([ask("/x/y", host) for host in ["blog.example", "deep.blog.example"]], ["b /x/y", (404, None)])
    assert.eq(ask("/xy", "blog.example"), (404, None))  # ImplementationSpecific is Prefix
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
    ingress("first", [("", "/", "Prefix", "a")], {"limit-rate": "1"})
    assert.contains(printed(), "does not simulate the annotation nginx.ingress.kubernetes.io/limit-rate")
    assert.fails(lambda: ingress("second", [("", "/", "Prefix", "b")]), 'host "_" and path "/" is already defined in ingress default/first')
    assert.fails(lambda: ingress("second", [("", "/(.*)", "Prefix", "b")]), "cannot be used with pathType Prefix")
    assert.fails(lambda: ingress("second", [("", "/b", "Prefix", "b")], {"server-snippet": ""}), "Snippet directives are disabled")
    apply(configmap("nginx", {"allow-snippet-annotations": "true"}))
    second = lambda annotations, path = "/b": ingress("second", [("", path, "Prefix", "b")], annotations)
    assert.fails(lambda: second({"server-snippet": ""}), "annotation group ServerSnippet contains risky annotation")
    assert.fails(lambda: second({"permanent-redirect": "https://x$request_uri"}), "permanent-redirect contains invalid value")
    assert.fails(lambda: second({}, "/etc/nginx"), "invalid http path: invalid value found: /etc/nginx")
    second({"canary": "false"}, "/")
    scale("deploy/nginx", 0)
    settle()
    assert.fails(lambda: ingress("second", [("", "/b", "Prefix", "b")]), "connection refused")

def site(annotations = {}, path = "/", to = "a", **spec):
    ingress("site", [("shop.example", path, "Prefix", to)], annotations, **spec)

def send(path = "/", method = None, body = None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return curl("http://172.18.0.3" + path, method = method, body = body, headers = headers | {"Host": "shop.example"})

def serve(name, handler, replicas = 1):
    image(name, ports = [80], handler = handler)
    apply([deployment(name, name, replicas), service(name)])
    settle()

def test_locations():
    install()
    ingress("site", [("shop.example", "/", "Prefix", "a"), ("shop.example", "/api", "Prefix", "b")], {"rewrite-target": "/"})
    assert.eq([ask(path) for path in ["/app.js", "/api/x", "/apiary"]], ["a /app.js", "b /", "b /"])
    site(path = "/foo/")
    assert.eq([ask("/foo?q"), ask("/foo/")], [(301, "http://shop.example/foo/?q"), "a /foo/"])
    site({"app-root": "/app"}, "/app")
    assert.eq(ask(), (302, "http://shop.example/app"))
    ingress("site", [("shop.example", "/(?!admin)(.*)", "ImplementationSpecific", "a")], {"use-regex": "true"})
    assert.eq([ask("/home"), ask("/admin")], ["a /home", (404, None)])
    site({"server-alias": "old.test", "from-to-www-redirect": "true"})
    assert.eq([ask("/x", "old.test"), ask("/x", "www.shop.example")], ["a /x", (308, "http://shop.example:80/x")])

def test_invalid_values_depend_on_the_release():
    for tag, answer in [("v1.8.1", (301, "https://new.test/x")), ("v1.15.1", (404, None))]:
        cluster(workers = 2)
        install(tag = tag)
        site({"permanent-redirect": "https://new.test$request_uri"})
        assert.eq(ask("/x"), answer)
    assert.contains(logs("deploy/nginx"), "annotation permanent-redirect contains invalid value")

def test_redirects_to_tls():
    install()
    tls = [{"hosts": ["other.example"], "secretName": "tls"}]
    site(path = "/app", tls = tls)
    assert.eq(ask("/"), (308, "https://shop.example"))
    site(path = "/.well-known/acme-challenge", tls = tls)
    assert.eq(send("/.well-known/acme-challenge/x").status, 200)
    for annotations, status in [({"ssl-redirect": "False"}, 200), ({"permanent-redirect": "http://new.test"}, 301), ({}, 308)]:
        site(annotations, tls = tls)
        assert.eq(send(X_Forwarded_Proto = "https").status, status)
    apply(configmap("nginx", {"use-forwarded-headers": "true"}))
    assert.eq(send(X_Forwarded_Proto = "https").status, 200)

def test_the_certificate_goes_by_the_server_name():
    install()
    apply("files/shop-tls.yaml")
    site(tls = [{"hosts": ["shop.example"], "secretName": "shop-tls"}])
    wait(apply(pod("client", "nginx")))
    subject = lambda args: exec("client", "curl -skv %s 2>&1 | grep subject:" % args)
    assert.contains(subject("--resolve shop.example:443:172.18.0.3 https://shop.example"), "CN=shop.example")
    assert.contains(subject("-H 'Host: shop.example' https://172.18.0.3"), "Fake Certificate")

def test_default_backends():
    install()
    serve("errors", lambda request: "sorry for %s" % request.headers["X-Code"])
    ingress("fallback", [], defaultBackend = backend("b"))
    site(path = "/app")
    assert.eq([ask("/x"), ask("/x", "other.test")], [(404, None), "b /x"])
    site({"default-backend": "errors", "custom-http-errors": "404"}, "/app", "gone")
    assert.eq([ask("/app"), ask("/x")], ["sorry for 503", "sorry for 404"])

def test_a_canary_without_endpoints_gets_nothing():
    install()
    site()
    ingress("next", [("shop.example", "/", "Prefix", "b")], {"canary": "true", "canary-weight": "100"})
    assert.eq(ask(), "b /")
    scale("deploy/b", 0)
    assert.eq(ask(), "a /")

def test_headers_and_timeouts():
    install()
    serve("show", lambda request: json.encode(request.headers))
    site(to = "show")
    seen = json.decode(curl("http://172.18.0.3", headers = {"Host": "shop.example", "X_Y": "z", "X-Forwarded-For": "192.0.2.1"}).body)
    names = ["X-Forwarded-Port", "X-Forwarded-For", "X-Original-Forwarded-For", "X_y"]
    assert.eq([seen.get(name) for name in names] + [len(seen["X-Request-Id"])], ["80", "172.18.0.1", "192.0.2.1", None, 32])
    apply([deployment("slow", "registry.k8s.io/gateway-api/echo-basic:v1.5.1"), service("slow", 80, 3000)])
    settle()
    for seconds, status in [("1", 504), ("120", 200)]:
        site({"proxy-read-timeout": seconds}, to = "slow")
        assert.eq(send("/?delay=90s").status, status)

def test_basic_authentication():
    install()
    site({"auth-type": "basic", "auth-secret": "users", "auth-realm": "Staff only"})
    assert.eq(send().status, 503)
    assert.contains(logs("deploy/nginx"), "unexpected error reading secret default/users")
    assert.contains(why("ingress/site"), "needs secret/users, which does not exist")
    apply(secret("users", {"auth": "ann:{PLAIN}pw\n"}))
    assert.eq((send().status, send().headers["Www-Authenticate"]), (401, 'Basic realm="Staff only"'))
    assert.eq([send(Authorization = "Basic " + each).status for each in ["YW5uOnB3", "YW5uOnB4"]], [200, 401])

def test_external_authentication():
    install()
    serve("gate", lambda request: (int(request.headers.get("Verdict", "401")), "", {"X-User": "ann"}))
    serve("show", lambda request: request.headers["X-User"])
    url = "http://gate.default.svc.cluster.local/check"
    site({"auth-url": url, "auth-response-headers": "X-User"}, to = "show")
    assert.eq([send(Verdict = verdict).status for verdict in ["204", "401", "403", "302"]], [200, 401, 403, 500])
    assert.eq(send(Verdict = "200", X_User = "root").body, "ann")
    site({"auth-url": url, "auth-signin": "https://$host/login"})
    assert.eq(ask("/x"), (302, "https://shop.example/login?rd=http://shop.example%2Fx"))
    site({"auth-url": "http://gate/check"})
    assert.eq(send(Verdict = "200").status, 500)  # nginx has no search path

def test_source_ranges():
    install()
    apply(secret("users", {"auth": ""}))
    password = {"auth-type": "basic", "auth-secret": "users", "satisfy": "any"}
    for annotations, status in [
        ({"whitelist-source-range": "10.0.0.0/8, 172.18.0.1"}, 200),
        ({"allowlist-source-range": "10.0.0.0/8"}, 403),
        ({"allowlist-source-range": "everyone"}, 503),
        ({"denylist-source-range": "172.18.0.0/16"}, 403),
        ({"allowlist-source-range": "172.18.0.1"} | password, 200),
        ({"allowlist-source-range": "10.0.0.0/8"} | password, 401),
    ]:
        site(annotations)
        assert.eq(send().status, status)

def test_cookie_affinity():
    install()
    serve("many", lambda request: request.pod, 3)
    for mode in ["balanced", "persistent"]:
        site({"affinity": "cookie", "affinity-mode": mode, "session-cookie-name": "route", "session-cookie-max-age": "60"}, to = "many")
        first = send()
        cookie, _, attributes = first.headers["Set-Cookie"].partition("; ")
        assert.eq(attributes, "Max-Age=60; Path=/; HttpOnly")
        later = [send(Cookie = cookie) for _ in range(10)]
        assert.eq(set([(each.body, each.headers.get("Set-Cookie")) for each in later]), set([(first.body, None)]))
        assert.eq(len(set([send().body for _ in range(30)])), 3)
    site({"upstream-hash-by": "$request_uri"}, to = "many")
    assert.eq([len(set([send("/%d" % (i % paths)).body for i in range(30)])) for paths in [1, 30]], [1, 3])

def test_cors():
    install()
    allowed = lambda response: (response.status, response.headers.get("Access-Control-Allow-Origin"))
    site({"enable-cors": "true"})
    assert.eq([allowed(send()), allowed(send(method = "OPTIONS"))], [(200, "*"), (204, "*")])
    site({"enable-cors": "true", "cors-allow-origin": "https://*.example, http://b.test"})
    origins = ["https://a.example", "https://a.b.example"]
    assert.eq([allowed(send(method = "OPTIONS", Origin = origin)) for origin in origins], [(204, origins[0]), (200, None)])

def test_limits():
    install()
    for annotations, status in [({}, 413), ({"proxy-body-size": "2m"}, 200), ({"proxy-body-size": "0"}, 200)]:
        site(annotations)
        assert.eq(send(method = "POST", body = "x" * (1024 * 1024 + 1)).status, status)
    site({"limit-rps": "1"})
    assert.eq([send().status for _ in range(7)], [200] * 6 + [503])
    sleep("2s")
    assert.eq([send().status for _ in range(3)], [200, 200, 503])
    site({"limit-rps": "1", "limit-whitelist": "172.18.0.0/16"})
    assert.eq(send().status, 200)
    apply([pod("client", "nginx"), deployment("slow", "registry.k8s.io/gateway-api/echo-basic:v1.5.1"), service("slow", 80, 3000)])
    site({"limit-connections": "1"}, to = "slow")
    settle()
    call = "curl -s -o /dev/null -w '%{http_code} ' -H 'Host: shop.example' 172.18.0.3/?delay=2s"
    assert.eq(exec("client", "%s & sleep 1; %s; wait; %s" % (call, call, call)), "503 200 200 ")

def test_what_has_no_effect_is_an_assumption():
    install()
    apply(configmap("nginx", {"use-gzip": "true"}))
    site({"ssl-passthrough": "true", "backend-protocol": "GRPC"})
    for what in ["the setting use-gzip", "ssl-passthrough", "backend-protocol: GRPC"]:
        assert.contains(str(assumptions()), what)
    assert.contains(why("ingress/site"), "assumed: ingress/site: starkube does not simulate the annotation")
