# The controller for Gateway API, checked against that API's specification. The definitions here have no schema.

load("@stdlib//manifests.star", "deployment", "namespace", "pod", "secret", "service")

GROUP = "gateway.networking.k8s.io"
HTTP = {"name": "http", "port": 80, "protocol": "HTTP"}
ADDRESS = "172.18.255.1"

def definition(kind):
    plural = {"GatewayClass": "gatewayclasses", "BackendTLSPolicy": "backendtlspolicies"}.get(kind, kind.lower() + "s")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": plural + "." + GROUP, "annotations": {"api-approved.kubernetes.io": "unapproved, for a test"}},
        "spec": {
            "group": GROUP,
            "scope": "Cluster" if kind == "GatewayClass" else "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}],
        },
    }

def put(kind, name, namespace = None, **spec):
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    apply({"apiVersion": GROUP + "/v1", "kind": kind, "metadata": metadata, "spec": spec})
    settle()

def gateway(listeners = [HTTP], name = "edge", **spec):
    put("Gateway", name, **({"gatewayClassName": "any", "listeners": listeners} | spec))

def install(listeners = [HTTP]):
    """A Gateway, and two backends that describe what they are asked."""
    for kind in ["GatewayClass", "Gateway", "HTTPRoute", "GRPCRoute", "ReferenceGrant", "ListenerSet", "BackendTLSPolicy"]:
        apply(definition(kind))
    for name in ["a", "b"]:
        apply([deployment(name, "registry.k8s.io/gateway-api/echo-basic:v1.5.1", env = {"POD_NAME": name}), service(name, 80, 3000)])
    put("GatewayClass", "any", controllerName = "example.com/real")
    gateway(listeners)

def to(name, **more):
    return {"name": name, "port": 80} | more

def rule(backend = "a", filters = [], **match):
    return {"matches": [match], "filters": filters, "backendRefs": [to(backend)] if backend else []}

def prefix(path):
    return {"type": "PathPrefix", "value": path}

def route(rules, name = "web", parent = {}, **spec):
    put("HTTPRoute", name, parentRefs = [{"name": "edge"} | parent], rules = rules, **spec)

def send(path = "/", host = "shop.example", method = None, **headers):
    return curl("http://" + ADDRESS + path, method = method, headers = headers | {"Host": host})

def ask(*args, **kwargs):
    response = send(*args, **kwargs)
    return json.decode(response.body)["pod"] if response.status == 200 else response.status

def faults(conditions):
    """Returns the conditions whose reason is not that all is well."""
    return {c.type: c.reason for c in conditions if c.reason not in [c.type, "NoConflicts"]}

def gateway_faults(name = "edge"):
    return faults(get("gateway", name).status.conditions)

def listener_faults(owner = "gateway/edge"):
    return [faults(listener.conditions) for listener in get(owner).status.listeners]

def route_faults(name = "httproute/web", namespace = None):
    return faults(get(name, namespace = namespace).status.parents[0].conditions)

def test_a_gateway_is_programmed_and_assumed():
    install()
    route([rule()])
    status = get("gateway/edge").status
    assert.eq((gateway_faults(), listener_faults(), route_faults()), ({}, [{}], {}))
    assert.eq((status.addresses[0].value, status.listeners[0].attachedRoutes), (ADDRESS, 1))
    assert.eq(get("httproute/web").status.parents[0].controllerName, "example.com/real")
    assert.eq(len(assumptions()), 1)
    assert.contains(assumptions()[0], "gatewayclass/any: starkube's own controller stands in for example.com/real")
    assert.eq(faults(get("gatewayclass/any").status.conditions), {"SupportedVersion": "UnsupportedVersion"})
    assert.eq(send().route[2:5], ["gateway/edge", "httproute/web", "service/a"])
    assert.contains(logs("deploy/edge-any"), '"GET http://shop.example/" 200 route=default/web rule=0')
    delete("gateway/edge")
    settle()
    assert.eq((get("httproute/web").status.parents, get("pods", selector = GROUP + "/gateway-name")), ([], []))
    assert.eq(get("gatewayclass/any").metadata.finalizers, [])

def test_deleting_the_definitions_removes_the_proxy():
    install()
    delete("crd/gateways." + GROUP)
    settle()
    assert.eq([each.metadata.name for each in get("deployments")], ["a", "b"])

def test_the_ways_in():
    cluster(config = """
{apiVersion: kind.x-k8s.io/v1alpha4, kind: Cluster, nodes: [{role: control-plane, extraPortMappings: [
  {containerPort: 80, hostPort: 8080}, {containerPort: 30080, hostPort: 8081}, {containerPort: 31000, hostPort: 8082}]}]}""")
    install()
    route([rule()])
    wait(apply(pod("client", "nginx")))
    assert.eq([curl(url, from_pod = "client").status for url in ["http://edge-any", "http://" + ADDRESS]], [200, 200])
    assert.eq([curl("http://localhost:%d" % port).status for port in [8080, 8081]], [200, 200])
    assert.contains(assumptions()[-1], "its port 80 is assumed to be published on the node's mapped port 30080")
    assert.fails(lambda: curl("http://localhost:8082"), "reset")
    patch("svc/edge-any", {"spec": {"type": "NodePort", "ports": [{"port": 80, "nodePort": 31000}]}})
    gateway([HTTP, HTTP | {"name": "other", "port": 81}])
    assert.eq(curl("http://localhost:8082").status, 200)
    assert.eq(get("gateway/edge").status.addresses[0].value, get("svc/edge-any").spec.clusterIP)

def test_the_order_of_matches():
    install()
    header = [{"name": "version", "value": "2"}]
    route([
        rule("a", path = prefix("/api")),
        rule("b", path = prefix("/api"), queryParams = [{"name": "v", "value": "2"}]),
        rule("b", path = prefix("/api"), headers = header),
        rule("a", path = prefix("/api"), method = "POST"),
        rule("b", path = prefix("/api/v2/")),
        rule("a", path = {"type": "Exact", "value": "/api/v2"}),
        rule("b", path = {"type": "RegularExpression", "value": "/item/[0-9]+"}),
    ])
    paths = ["/api", "/apiary", "/api?v=2", "/api/v2", "/api/v2/x", "/item/7", "/item/7x"]
    assert.eq([ask(path) for path in paths], ["a", 404, "b", "a", "b", "b", 404])
    assert.eq([ask("/api", Version = "2"), ask("/api", method = "POST", Version = "2")], ["b", "a"])
    sleep("1s")
    route([rule("b", path = prefix("/api"))], name = "newer")
    assert.eq(ask("/api"), "a")
    route([rule("b")], name = "named", hostnames = ["*.example"])
    route([rule("a")], name = "exact", hostnames = ["blog.example"])
    assert.eq([ask("/api", host) for host in ["deep.shop.example", "BLOG.example:80", "example"]], ["b", "a", "a"])

def test_listeners_are_isolated():
    install([HTTP, HTTP | {"name": "shop", "hostname": "*.shop.example"}])
    route([rule("a")], parent = {"sectionName": "http"})
    assert.eq([ask("/", "x.example"), ask("/", "x.shop.example")], ["a", 404])
    for parent, hostnames, reason in [
        ({"sectionName": "none"}, [], "NoMatchingParent"),
        ({"port": 81}, [], "NoMatchingParent"),
        ({"sectionName": "shop"}, ["shop.example"], "NoMatchingListenerHostname"),
    ]:
        route([rule()], parent = parent, hostnames = hostnames)
        assert.eq(route_faults(), {"Accepted": reason})
        assert.contains(why("httproute/web"), "shop (*.shop.example:80)")

def test_weights():
    install()
    route([{"backendRefs": [to("a", weight = 6), to("b", weight = 3), to("gone"), to("never", weight = 0)]}])
    answers = [ask() for _ in range(500)]
    for answer, share in [("a", 300), ("b", 150), (500, 50)]:
        assert.true(abs(len([each for each in answers if each == answer]) - share) < 35)
    assert.eq(route_faults(), {"ResolvedRefs": "BackendNotFound"})

def test_redirects_and_rewrites():
    install([HTTP, HTTP | {"name": "other", "port": 8080}])
    strip = {"type": "ReplacePrefixMatch", "replacePrefixMatch": "/"}
    redirect = lambda path, **filter: rule(None, [{"type": "RequestRedirect", "requestRedirect": filter}], path = prefix(path))
    rewrite = lambda at, **filter: rule("a", [{"type": "URLRewrite", "urlRewrite": filter}], path = prefix(at))
    route([
        redirect("/tls", scheme = "https", statusCode = 301),
        redirect("/host", hostname = "new.example"),
        rewrite("/strip", path = strip),
        rewrite("/full", hostname = "inner", path = {"type": "ReplaceFullPath", "replaceFullPath": "/x"}),
    ])
    assert.eq((send("/tls?q").status, send("/tls?q").headers["Location"]), (301, "https://shop.example/tls?q"))
    assert.eq(curl("http://%s:8080/host" % ADDRESS).headers["Location"], "http://new.example:8080/host")
    seen = [json.decode(send(path).body) for path in ["/strip", "/strip/y?q", "/full/y"]]
    assert.eq([each["host"] + each["path"] for each in seen], ["shop.example/", "shop.example/y?q", "inner/x"])

def test_header_filters_mirrors_and_cors():
    install()
    change = {"set": [{"name": "one", "value": "1"}], "add": [{"name": "two", "value": "2"}], "remove": ["three", "content-type"]}
    route([rule("a", [
        {"type": "RequestHeaderModifier", "requestHeaderModifier": change},
        {"type": "ResponseHeaderModifier", "responseHeaderModifier": change},
        {"type": "RequestMirror", "requestMirror": {"backendRef": to("b")}},
        {"type": "CORS", "cors": {"allowOrigins": ["https://*.example"], "allowMethods": ["*"]}},
    ])])
    response = send("/copied", One = "x", Two = "x", Three = "x")
    seen = json.decode(response.body)["headers"]
    assert.eq([seen.get(name) for name in ["One", "Two", "Three"]], [["1"], ["x,2"], None])
    assert.eq([response.headers.get(name) for name in ["One", "Two", "Content-Type"]], ["1", "2", None])
    sleep("1s")
    assert.contains(logs("deploy/b"), "/copied")
    for origin, methods in [("https://a.example:443", "PUT"), ("http://a.example", None)]:
        preflight = send(method = "OPTIONS", Origin = origin, **{"Access-Control-Request-Method": "PUT"})
        assert.eq((preflight.body, preflight.headers.get("Access-Control-Allow-Methods")), ("", methods))

def test_failing_backends():
    install()
    route([rule() | {"timeouts": {"request": "1s"}}, rule(None, path = prefix("/none"))])
    assert.eq([ask("/?delay=500ms"), ask("/?delay=2s"), ask("/none")], ["a", 504, 500])
    assert.contains(why("http://%s/none" % ADDRESS), "has no backend for /none, and answers 500")
    assert.contains(why("http://%s/" % ADDRESS), "nothing is wrong")
    apply({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "deny"}, "spec": {
        "podSelector": {"matchLabels": {"app": "a"}},
    }})
    assert.eq(ask(), 504)
    assert.contains(why("http://edge-any/"), "networkpolicy/deny")
    scale("deploy/a", 0)
    assert.eq(ask(), 503)
    assert.contains(why("httproute/web"), "httproute/web sends / to service/a\nservice/a has no endpoints")

def test_other_namespaces():
    install()
    apply(namespace("team", labels = {"shared": "yes"}))
    route([{"backendRefs": [to("a", namespace = "default")]}], namespace = "team", parent = {"namespace": "default"})
    assert.eq(route_faults(namespace = "team"), {"Accepted": "NotAllowedByListeners", "ResolvedRefs": "RefNotPermitted"})
    assert.contains(why("http://" + ADDRESS), "gateway/edge, spec.listeners[0].allowedRoutes")
    gateway([HTTP | {"allowedRoutes": {"namespaces": {"from": "Selector", "selector": {"matchLabels": {"shared": "yes"}}}}}])
    for name, answer in [("b", 500), ("a", "a")]:
        assert.contains(why("httproute/web", namespace = "team"), "create a ReferenceGrant in default")
        grant = {"from": [{"group": GROUP, "kind": "HTTPRoute", "namespace": "team"}], "to": [{"group": "", "kind": "Service", "name": name}]}
        put("ReferenceGrant", "grant", **grant)
        assert.eq(ask(), answer)
    assert.eq(route_faults(namespace = "team"), {})

def https(name = "https", secret = "shop-tls", **more):
    return {"name": name, "port": 443, "protocol": "HTTPS", "tls": {"certificateRefs": [{"name": secret}]}} | more

def test_tls():
    install([https(hostname = "shop.example"), https("rest")])
    route([rule()])
    assert.eq(gateway_faults(), {"Programmed": "Invalid", "ResolvedRefs": "ListenersNotResolved"})
    assert.contains(why("gateway/edge"), "listener https is not Resolved: InvalidCertificateRef: Secret default/shop-tls does not exist")
    apply(secret("shop-tls", {"tls.crt": "x", "tls.key": "y"}))
    assert.eq(listener_faults()[0]["ResolvedRefs"], "InvalidCertificateRef")
    delete("secret/shop-tls")
    authority = apply("files/shop-tls.yaml").data["tls.crt"]
    assert.eq((gateway_faults(), listener_faults()[0]), ({}, {"OverlappingTLSConfig": "OverlappingHostnames"}))
    wait(apply(pod("client", "nginx")))
    exec("client", "echo %s | base64 -d >/ca" % authority)
    call = "curl -s -o /dev/null -w '%%{http_code}' --cacert /ca --resolve %s:443:%s https://%s -H 'Host: %s'"
    status = lambda name, host: str(exec("client", call % (name, ADDRESS, name, host)))
    assert.eq([status("shop.example", host) for host in ["shop.example", "blog.example"]], ["200", "421"])
    assert.fails(lambda: status("blog.example", "blog.example"), "exit code 60")
    assert.fails(lambda: curl("http://%s:443" % ADDRESS), "EOF")

def test_faulty_gateways():
    install()
    gateway([HTTP, HTTP | {"name": "twin"}, HTTP | {"name": "tcp", "port": 81, "protocol": "TCP"}, HTTP | {"name": "ok", "port": 82}])
    conflict = {"Accepted": "HostnameConflict", "Programmed": "HostnameConflict", "Conflicted": "HostnameConflict"}
    assert.eq(listener_faults(), [conflict, conflict, {"Accepted": "UnsupportedProtocol", "Programmed": "Invalid"}, {}])
    assert.eq((gateway_faults(), [port.port for port in get("svc/edge-any").spec.ports]), ({"Accepted": "ListenersNotValid"}, [82]))
    parameters = {"parametersRef": {"group": "", "kind": "ConfigMap", "name": "none"}}
    apply(service("taken-any"))
    for name, spec, expected in [
        ("named", {"addresses": [{"type": "Hostname", "value": "x"}]}, {"Accepted": "UnsupportedAddress", "Programmed": "Invalid"}),
        ("used", {"addresses": [{"value": ADDRESS}]}, {"Programmed": "AddressNotUsable"}),
        ("fixed", {"addresses": [{"value": "172.18.200.1"}]}, {}),
        ("tuned", {"infrastructure": parameters}, {"Accepted": "InvalidParameters", "Programmed": "Invalid"}),
        ("taken", {}, {"Programmed": "NoResources"}),
        ("1.long" + "g" * 70, {}, {}),
    ]:
        gateway(name = name, **spec)
        assert.eq(gateway_faults(name), expected)
    assert.eq(curl("http://172.18.200.1").status, 404)
    gateway(name = "lost", gatewayClassName = "anyy")
    assert.contains(why(), 'gateway/lost needs gatewayclass/anyy, which does not exist; did you mean "any"?')
    scale("deploy/edge-any", 0)
    settle()
    assert.eq(gateway_faults()["Programmed"], "Pending")

def test_invalid_rules():
    install()
    broken = rule("b", path = {"type": "RegularExpression", "value": "("})
    route([broken])
    assert.eq(route_faults(), {"Accepted": "UnsupportedValue"})
    route([broken, rule()])
    assert.eq((route_faults(), ask()), ({"PartiallyInvalid": "UnsupportedValue"}, "a"))
    route([rule("a", [{"type": "ExtensionRef", "extensionRef": {"group": "x.example", "kind": "Auth", "name": "x"}}])])
    assert.eq((route_faults(), ask()), ({"ResolvedRefs": "InvalidKind"}, 500))
    route([rule()], parent = {"name": "edgy"}, hostnames = ["shop.example"])
    assert.contains(why("http://shop.example"), 'needs gateway/edgy, which does not exist; did you mean "edge"?')
    route("no list")
    assert.eq(ask(), 404)

def test_listener_sets():
    install()
    put("ListenerSet", "more", parentRef = {"name": "edge"}, listeners = [HTTP, HTTP | {"name": "shop", "hostname": "shop.example"}])
    route([rule("b")], parent = {"kind": "ListenerSet", "name": "more"})
    assert.eq((faults(get("listenerset/more").status.conditions)["Accepted"], ask()), ("NotAllowed", 404))
    gateway(allowedListeners = {"namespaces": {"from": "Same"}})
    assert.eq([each.get("Conflicted") for each in listener_faults("listenerset/more")], ["HostnameConflict", None])
    assert.eq((listener_faults(), get("gateway/edge").status.attachedListenerSets, ask()), ([{}], 1, "b"))

def test_what_is_not_simulated_says_so():
    install()
    route([rule()])
    put("GRPCRoute", "rpc", parentRefs = [{"name": "edge"}], rules = [{"matches": [{"method": {"service": "x"}}]}])
    assert.contains(why("grpcroute/rpc"), "is not Accepted: NotSimulated: GRPCRoute is not simulated by starkube")
    put("BackendTLSPolicy", "tls", targetRefs = [{"group": "", "kind": "Service", "name": "a"}])
    assert.eq(faults(get("backendtlspolicy/tls").status.ancestors[0].conditions), {"Accepted": "NotSimulated"})
    route([rule()], parent = {"group": "", "kind": "Service", "name": "a"})
    assert.eq(route_faults(), {"Accepted": "NotSimulated"})
