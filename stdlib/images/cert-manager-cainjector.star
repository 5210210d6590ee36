load("@stdlib//operator.star", "annotation", "cached", "field", "kind", "operator", "run_operator", "update_object")
load("_cert-manager.star", "CERTIFICATE", "PREFIX", "SECRET", "serve_health", "settings")

KINDS = {
    name: kind(group + ".k8s.io/v1", name, name.lower() + "s")
    for group, name in [
        ("admissionregistration", "MutatingWebhookConfiguration"),
        ("admissionregistration", "ValidatingWebhookConfiguration"),
        ("apiextensions", "CustomResourceDefinition"),
        ("apiregistration", "APIService"),
    ]
}

def authority(op, obj):
    """Returns the CA bundle that an object's annotations ask for, in base64, or None while there is none."""
    if annotation(obj, PREFIX + "inject-apiserver-ca") == "true":
        return base64.encode(op["process"].read_file("/var/run/secrets/kubernetes.io/serviceaccount/ca.crt"))
    namespace, _, name = annotation(obj, PREFIX + "inject-ca-from", "").partition("/")
    if name:
        secret = cached(op, SECRET, namespace, field(cached(op, CERTIFICATE, namespace, name), "spec.secretName", ""))
        allowed = annotation(secret, PREFIX + "certificate-name") == name
    else:
        namespace, _, name = annotation(obj, PREFIX + "inject-ca-from-secret", "").partition("/")
        secret = cached(op, SECRET, namespace, name)
        allowed = annotation(secret, PREFIX + "allow-direct-injection") == "true"
    return field(secret, "data", {}).get("ca.crt") if allowed else None

def inject(op, obj):
    bundle = authority(op, obj)
    holders = [hook["clientConfig"] for hook in obj.get("webhooks", [])]
    holders.append(obj["spec"] if obj["kind"] == "APIService" else field(obj, "spec.conversion.webhook.clientConfig"))
    stale = [holder for holder in holders if bundle and holder and holder.get("caBundle") != bundle]
    for holder in stale:
        holder["caBundle"] = bundle
    if stale and update_object(op, KINDS[obj["kind"]], obj):
        print('"Updated object" kind="%s" name="%s"' % (obj["kind"].lower(), obj["metadata"]["name"]))

def asks(snapshot):
    return any([name.startswith(PREFIX + "inject-") for name in snapshot.metadata.annotations or {}])

def main(process):
    serve_health(process, settings(process)("metrics-listen-address", "metricsListenAddress", 9402))
    op = operator(process, "cert-manager-cainjector")
    run_operator(op, {each: inject for each in KINDS.values()}, also = [CERTIFICATE, SECRET], wanted = asks)

image("*/cert-manager-cainjector", user = 1000, main = main)
