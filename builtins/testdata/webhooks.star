# Admission and conversion webhooks in pods. The messages are those of a real Kubernetes 1.34 server.
load("@stdlib//manifests.star", "deployment")

def serve(answer = None):
    """Runs a server behind the Service hook. answer gets the path and the review's request, and returns its response."""

    def handle(request):
        review = json.decode(request.body)
        response = answer(request.path, review["request"])
        if type(response) != "dict":
            return response
        response = dict({"uid": review["request"]["uid"], "allowed": True}, **response)
        if "patch" in response:
            response.update(patch = base64.encode(json.encode(response["patch"])), patchType = "JSONPatch")
        return json.encode({"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response})

    if answer:
        image("example.com/hook", ports = [443], handler = handle)
    expose(wait(run("hook", "example.com/hook:1", port = 443)))

def client(path):
    return {"service": {"name": "hook", "namespace": "default", "path": "/" + path}}

def hook(name, resources = ["configmaps"], operations = ["CREATE"], versions = ["*"], **more):
    rule = {"apiGroups": ["*"], "apiVersions": versions, "operations": operations, "resources": resources}
    basics = {"name": name + ".example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"], "rules": [rule]}
    return dict(basics, clientConfig = client(name), **more)

def configure(kind, *hooks):
    apply({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind + "WebhookConfiguration",
           "metadata": {"name": "w"}, "webhooks": list(hooks)})

def config_map(name, **labels):
    return create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "labels": labels}})

def test_replies_are_checked():
    cases = {
        "denied": ({"allowed": False, "status": {"message": "no"}}, 'admission webhook "a.example.com" denied the request: no'),
        "bare": ({"allowed": False}, "denied the request without explanation"),
        "uid": ({"uid": "x"}, "received invalid webhook response: expected response.uid="),
        "type": ({"patchType": "JSONPatch"}, "webhook returned response.patchType but not response.patch"),
        "patch": ({"patch": {}}, "received undecodable patch in webhook response"),
        "moved": ({"patch": [{"op": "add", "path": "/metadata/namespace", "value": "x"}]}, "does not match the namespace"),
        "text": ("hello", "failed to call webhook: couldn't get version/kind; json parse error"),
        "missing": (404, "failed to call webhook: the server could not find the requested resource"),
    }
    serve(lambda _, request: cases[request["name"]][0])
    configure("Mutating", hook("a"))
    for name, (_, message) in cases.items():
        assert.fails(lambda: config_map(name), message)
    configure("Mutating", hook("a", failurePolicy = "Ignore"))
    assert.eq(config_map("missing").metadata.name, "missing")
    assert.fails(lambda: config_map("denied"), "denied the request")

def test_order_and_reinvocation():
    calls = []

    def add_label(path, request):
        calls.append(path[1:])
        return {"patch": [{"op": "add", "path": "/metadata/labels" + path, "value": "1"}]}

    serve(add_label)
    again = {"reinvocationPolicy": "IfNeeded"}
    configure("Mutating", hook("a", **again), hook("b"), hook("c", **again), hook("d", objectSelector = {"matchLabels": {"e": "1"}}))
    assert.eq(sorted(config_map("x", z = "1").metadata.labels), ["a", "b", "c", "z"])
    assert.eq(calls, ["a", "b", "c", "a"])

def test_an_injected_sidecar_gets_defaults_and_a_token():
    serve(lambda *_: {"patch": [{"op": "add", "path": "/spec/containers/-", "value": {"name": "side", "image": "pause"}}]})
    configure("Mutating", hook("inject", ["pods"], matchConditions = [{"name": "web", "expression": "has(object.metadata.generateName)"}]))
    rollout_status(apply(deployment("web", "nginx", replicas = 2)))
    sidecars = [pod.spec.containers[1] for pod in get("pods", selector = "app=web")]
    assert.eq([(c.imagePullPolicy, len(c.volumeMounts)) for c in sidecars], [("Always", 1)] * 2)
    assert.eq(len(run("alone", "nginx").spec.containers), 1)

def test_validating_webhooks_time_out_side_by_side():
    def slow(process):
        process.listen(443, lambda _: process.sleep("1m") or 200)

    image("example.com/hook", main = slow)
    serve()
    configure("Validating", hook("a", timeoutSeconds = 3), hook("b", timeoutSeconds = 5))
    start = time.now()
    assert.fails(lambda: config_map("x"), 'Post "https://hook.default.svc:443/a?timeout=3s": context deadline exceeded')
    assert.eq(time.now() - start, 5 * time.second)

def test_an_assumed_server_allows_until_it_is_down():
    serve()
    configure("Validating", hook("a"))
    config_map("x")
    assert.contains(assumptions(), "pod/hook: validating webhook a.example.com is assumed to allow every request")
    delete("pod/hook")
    assert.fails(lambda: config_map("y"), "dial tcp %s:443: connect: connection refused" % get("svc/hook").spec.clusterIP)
    assert.contains(why(), "webhook a.example.com calls service/hook in default; while that fails, what it matches is refused")
    delete("svc/hook")
    assert.contains(why("validatingwebhookconfiguration/w"), "kubectl delete validatingwebhookconfiguration/w")

def test_a_network_policy_keeps_the_api_server_out():
    serve(lambda *_: {})
    configure("Validating", hook("a"))
    apply({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "deny"}, "spec": {"podSelector": {}}})
    assert.fails(lambda: config_map("x"), "context deadline exceeded")

def test_why_follows_a_refused_pod():
    serve(lambda *_: {"allowed": False, "status": {"message": "no latest"}})
    configure("Validating", hook("a", ["pods"]))
    apply(deployment("web", "nginx"))
    sleep("1s")
    assert.contains(why("deployment/web"), "validatingwebhookconfiguration/w: webhook a.example.com has refused it")

def test_why_finds_a_webhook_that_blocks_itself():
    configure("Validating", hook("a", ["pods"]))
    expose(apply(deployment("hook", "example.com/hook:1")), 443)
    sleep("1s")
    assert.contains(why("deployment/hook"), "keeps its own pods from being created")

def test_subresources_and_controllers():
    seen = {}

    def note(_, request):
        body = request["object"] or request["oldObject"]
        seen[(request["operation"], request.get("subResource", ""), body["kind"])] = request["userInfo"]["username"]
        return {"allowed": "rm" not in body.get("command", [])}

    serve(note)
    configure("Validating", hook("a", ["*/*"], ["*"]))
    rollout_status(apply(deployment("web", "nginx")))
    pod = get("pods", selector = "app=web")[0]
    assert.fails(lambda: exec(pod, ["rm", "/x"]), "denied the request")
    delete("deployment/web")
    settle()
    controller = "system:serviceaccount:kube-system:%s-controller"
    assert.eq(seen[("CREATE", "", "Pod")], controller % "replicaset")
    assert.eq(seen[("CREATE", "binding", "Binding")], "system:kube-scheduler")
    assert.eq(seen[("UPDATE", "status", "Pod")], "system:node:" + pod.spec.nodeName)
    assert.eq(seen[("UPDATE", "status", "Deployment")], controller % "deployment")
    assert.eq(seen[("CONNECT", "exec", "PodExecOptions")], "kubernetes-admin")
    assert.eq(seen[("DELETE", "", "Deployment")], "kubernetes-admin")
    assert.eq(get("pods", selector = "app=web"), [])

def define_widgets():
    def version(name, field):
        spec = {"type": "object", "properties": {field: {"type": "integer"}, "note": {"type": "string"}}}
        schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
        return {"name": name, "served": True, "storage": name == "v1", "schema": schema}

    conversion = {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": client("convert")}}
    apply({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "widgets.example.com"},
           "spec": {"group": "example.com", "scope": "Namespaced", "names": {"plural": "widgets", "kind": "Widget"},
                    "versions": [version("v1", "size"), version("v2", "replicas")], "conversion": conversion}})

def widget(version, name, **spec):
    return create({"apiVersion": "example.com/" + version, "kind": "Widget", "metadata": {"name": name}, "spec": spec})

def test_keys_that_wait_for_a_suspended_controller_keep_their_order():
    serve(lambda _path, _request: {})
    apply([deployment("web-%d" % i, "nginx") for i in range(5)])
    settle()
    configure("Validating", hook("a", resources = ["pods"]))
    added = watch("pods")
    delete("pods", selector = "app", wait = False)
    settle()
    made = [event for event in added.events() if event.type == "ADDED"]
    assert.eq([event.object.metadata.labels["app"] for event in made], ["web-%d" % i for i in range(5)])
    assert.eq(made[0].time, made[-1].time)

def test_conversion():
    def answer(path, request):
        if path != "/convert":
            return {"patch": [{"op": "copy", "from": "/apiVersion", "path": "/spec/note"}]}
        for obj in request["objects"]:
            old, new = ("size", "replicas") if obj["apiVersion"].endswith("v1") else ("replicas", "size")
            obj["spec"][new] = obj["spec"].pop(old)
            obj["apiVersion"] = request["desiredAPIVersion"]
        return {"result": {"status": "Success"}, "convertedObjects": request["objects"]}

    serve(answer)
    define_widgets()
    configure("Mutating", hook("a", ["widgets"], versions = ["v1"]), hook("b", ["widgets"], versions = ["v3"]))
    assert.eq(widget("v2", "w", replicas = 3).spec, {"replicas": 3, "note": "example.com/v1"})
    patch("widgets.v2.example.com/w", {"spec": {"replicas": 4}})
    assert.eq([w.spec.size for w in get("widgets.v1.example.com")], [4])
    assert.eq([w.spec.replicas for w in get("widgets.v2.example.com")], [4])
    delete("pod/hook")
    assert.fails(lambda: get("widgets.v2.example.com/w"), "conversion webhook for example.com/v1, Kind=Widget failed: Post")
    assert.eq(get("widgets.v1.example.com/w").spec.size, 4)

def test_an_assumed_conversion_loses_nothing():
    serve()
    define_widgets()
    assert.eq(widget("v2", "fits", note = "hi").spec.note, "hi")
    assert.contains("\n".join(assumptions()), "the conversion of widgets.example.com from v2 to v1 is assumed to change nothing")
    configure("Validating", hook("a", ["widgets"], versions = ["v2"]))
    widget("v1", "sized", size = 3)
    assert.fails(lambda: get("widgets.v2.example.com/sized"), 'convert widget "sized" from v1 to v2 (it has no field spec.size)')
