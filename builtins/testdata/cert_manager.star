# The model of cert-manager, on definitions and workloads that have only what it needs.
load("@stdlib//manifests.star", "deployment")

def resource(kind, name, spec, group = "cert-manager.io", **metadata):
    return apply({"apiVersion": group + "/v1", "kind": kind, "metadata": dict(metadata, name = name), "spec": spec})

def define(kind, group = "cert-manager.io", scope = "Namespaced"):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1", "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}
    spec = {"group": group, "scope": scope, "names": {"kind": kind, "plural": kind.lower() + "s"}, "versions": [version]}
    resource("CustomResourceDefinition", kind.lower() + "s." + group, spec, "apiextensions.k8s.io",
             annotations = {"api-approved.kubernetes.io": "unapproved"})

def guard(kind, name, service, path, group, resources, **annotations):
    rule = {"apiGroups": [group], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": resources}
    apply({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind + "WebhookConfiguration",
           "metadata": {"name": name, "annotations": {"cert-manager.io/" + key.replace("_", "-"): text for key, text in annotations.items()}},
           "webhooks": [{"name": name + ".example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"], "rules": [rule],
                         "clientConfig": {"service": {"name": service, "namespace": "default", "path": path}}}]})

def install(*flags):
    for kind in ["Certificate", "CertificateRequest", "Issuer"]:
        define(kind)
    define("ClusterIssuer", scope = "Cluster")
    apply({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": {"name": "all"},
           "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
           "subjects": [{"kind": "ServiceAccount", "name": "default", "namespace": "default"}]})
    for name, args in [
        ("controller", ["--cluster-resource-namespace=default"] + list(flags)),
        ("cainjector", []),
        ("webhook", ["--secure-port=443", "--dynamic-serving-ca-secret-namespace=default", "--dynamic-serving-ca-secret-name=own"]),
    ]:
        workload = deployment(name, "quay.io/jetstack/cert-manager-%s:v1" % name, args = args)
        workload["spec"]["template"]["spec"]["containers"][0]["livenessProbe"] = {"httpGet": {"port": 9402}}
        rollout_status(apply(workload))
    expose("deployment/webhook", 443)
    guard("Mutating", "own", "webhook", "/mutate", "cert-manager.io", ["certificaterequests"], inject_ca_from_secret = "default/own")
    guard("Validating", "own", "webhook", "/validate", "cert-manager.io", ["*"])
    resource("ClusterIssuer", "self", {"selfSigned": {}})

def certificate(name, issuer = "self", kind = "ClusterIssuer", **spec):
    basics = {"secretName": name, "issuerRef": {"name": issuer, "kind": kind}, "privateKey": {"algorithm": "ECDSA"}}
    return resource("Certificate", name, basics | spec)

def held(secret, key = "tls.crt"):
    return x509.parse(base64.decode(get("secret", secret).data[key]))

def ready(kind, name):
    sleep("5s")
    return [c for c in get(kind, name).status.conditions if c.type == "Ready"][0]

def test_a_chain_is_issued_and_renewed():
    install()
    resource("Issuer", "ca", {"ca": {"secretName": "root"}})
    certificate("web", "ca", "Issuer", dnsNames = ["example.com"], privateKey = {})
    assert.eq(ready("issuer", "ca").message, 'Error getting keypair for CA issuer: secrets "root" not found')
    assert.eq(ready("certificate", "web").reason, "DoesNotExist")
    certificate("root", commonName = "root", isCA = True, duration = "87600h")
    wait("certificate/web")
    first = held("web")
    assert.eq((first["issuer"], first["dns_names"], first["algorithm"], first["size"]), ({"CN": ["root"]}, ["example.com"], "RSA", 2048))
    assert.eq(first["public_key"], held("web", "tls.key")["public_key"])
    assert.eq(held("web", "ca.crt"), held("root"))
    assert.eq(get("secret/web").metadata.annotations["cert-manager.io/issuer-name"], "ca")
    assert.eq(get("certificaterequest/web-1").spec.username, "system:serviceaccount:default:default")
    sleep("1s")
    assert.eq([e.reason for e in events("certificate/web")], ["Issuing", "Generated", "Requested", "Issuing"])
    sleep(61 * 24 * time.hour)
    assert.eq(held("web")["not_before"] - first["not_before"], 60 * 24 * time.hour)
    assert.ne(held("web")["public_key"], first["public_key"])
    assert.eq([request.metadata.name for request in get("certificaterequests")], ["root-1", "web-2"])
    assert.eq([secret.metadata.name for secret in get("secrets")], ["own", "root", "web"])

def test_a_change_or_a_lost_secret_issues_again():
    install()
    key = {"algorithm": "Ed25519", "rotationPolicy": "Never"}
    wait(certificate("web", dnsNames = ["a.example"], privateKey = key))
    first = held("web")
    certificate("web", dnsNames = ["b.example"], privateKey = key)
    sleep("5s")
    assert.eq((held("web")["dns_names"], held("web")["public_key"]), (["b.example"], first["public_key"]))
    delete("secret/web")
    assert.eq(ready("certificate", "web").status, "True")
    assert.eq(get("certificate/web").status.revision, 3)

def test_its_webhook_and_its_check():
    install()
    assert.fails(lambda: certificate("x"), "denied the request: spec: Invalid value: \"\": at least one of commonName")
    assert.fails(lambda: certificate("x", commonName = "x", duration = "90d"), 'unknown unit "d" in duration "90d"')
    check = run("check", "quay.io/jetstack/cert-manager-startupapicheck:v1")
    sleep("10s")
    assert.contains(logs(check), "The cert-manager API is ready")
    assert.true(get("mutatingwebhookconfiguration/own").webhooks[0].clientConfig.caBundle)

def test_acme_says_that_it_is_not_simulated():
    install()
    resource("Issuer", "le", {"acme": {"server": "https://acme.invalid", "privateKeySecretRef": {"name": "account"}}})
    certificate("web", "le", "Issuer", dnsNames = ["example.com"])
    assert.contains(ready("issuer", "le").message, "acme is not simulated")
    assert.eq(ready("certificaterequest", "web-1").message, "Referenced issuer does not have a Ready status condition")

def test_annotations_on_an_ingress_and_a_gateway():
    define("Gateway", "gateway.networking.k8s.io")
    install("--enable-gateway-api")
    notes = {"cert-manager.io/cluster-issuer": "self", "cert-manager.io/private-key-algorithm": "ECDSA"}
    backend = {"service": {"name": "web", "port": {"number": 80}}}
    resource("Ingress", "web", {"defaultBackend": backend, "tls": [{"hosts": ["a.example"], "secretName": "a"}]}, "networking.k8s.io",
             annotations = notes)
    listener = {"name": "https", "port": 443, "protocol": "HTTPS", "hostname": "b.example", "tls": {"certificateRefs": [{"name": "b"}]}}
    resource("Gateway", "web", {"gatewayClassName": "any", "listeners": [listener]}, "gateway.networking.k8s.io", annotations = notes)
    sleep("5s")
    assert.eq([held(name)["dns_names"] for name in ["a", "b"]], [["a.example"], ["b.example"]])
    patch("ingress/web", [{"op": "remove", "path": "/spec/tls"}])
    sleep("5s")
    assert.eq([crt.metadata.name for crt in get("certificates")], ["b"])

def test_an_injected_authority_lets_a_webhook_be_called():
    def serve(process):
        def allow(request):
            review = json.decode(request.body)
            return json.encode(review | {"response": {"uid": review["request"]["uid"], "allowed": True}})

        process.listen(443, allow, certificate = "/certs/tls.crt")

    install()
    image("example.com/operator", main = serve)
    wait(certificate("serving", dnsNames = ["operator.default.svc"]))
    workload = deployment("operator", "example.com/operator:1", mounts = {"certs": "/certs"})
    workload["spec"]["template"]["spec"]["volumes"] = [{"name": "certs", "secret": {"secretName": "serving"}}]
    rollout_status(apply(workload))
    expose("deployment/operator", 443)
    config_map = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "x"}}
    guard("Validating", "operator", "operator", "/", "", ["configmaps"])
    assert.fails(lambda: create(config_map), "tls: failed to verify certificate: x509: certificate signed by unknown authority")
    guard("Validating", "operator", "operator", "/", "", ["configmaps"], inject_ca_from = "default/serving")
    sleep("1s")
    assert.eq(create(config_map).metadata.name, "x")
