"""Certificates for the Ingresses and Gateways that name an issuer in an annotation."""

load("@stdlib//operator.star", "annotation", "cached", "create_object", "delete_object", "field", "owned", "owner_reference",
     "record_event", "update_object")
load("_cert-manager.star", "CERTIFICATE", "DEFAULT_USAGES", "NAME_LISTS", "PREFIX", "SUBJECT_LISTS")

def _split(text):
    return [part.strip() for part in text.split(",")]

def _number(text):
    return int(text) if text.isdigit() else text  # the API refuses the text

# Annotations, with the field of the spec that each sets and how it is read.
_FIELDS = [
    ("common-name", "commonName", str),
    ("duration", "duration", str),
    ("renew-before", "renewBefore", str),
    ("renew-before-percentage", "renewBeforePercentage", _number),
    ("usages", "usages", _split),
    ("revision-history-limit", "revisionHistoryLimit", _number),
    ("private-key-algorithm", "privateKey.algorithm", str),
    ("private-key-encoding", "privateKey.encoding", str),
    ("private-key-size", "privateKey.size", _number),
    ("private-key-rotation-policy", "privateKey.rotationPolicy", str),
    ("subject-serialnumber", "subject.serialNumber", str),
    ("secret-template", "secretTemplate", lambda text: json.decode(text, text)),
] + [(note, "subject." + name, _split) for name, _, note in SUBJECT_LISTS]

def _issuer_ref(op, obj):
    """Returns the issuer that an object's annotations name, and what is wrong with them."""
    local, shared, kind, group = [annotation(obj, PREFIX + name) for name in ["issuer", "cluster-issuer", "issuer-kind", "issuer-group"]]
    if local != None and shared != None:
        return None, 'both "%sissuer" and "%scluster-issuer" may not be set' % (PREFIX, PREFIX)
    ref = dict(op["default_issuer"])
    if local != None or shared != None:
        ref.update(name = local or shared, kind = "Issuer" if local != None else "ClusterIssuer")
    ref.update(kind = kind or ref["kind"], group = group or ref["group"])
    return ref, None if ref["name"] else "failed to determine issuer name to be used for ingress resource"

def _hosts_by_secret(obj, warn):
    hosts = {}
    for i, block in enumerate(field(obj, "spec.tls", []) if obj["kind"] == "Ingress" else []):
        missing = ["spec.tls[%d].%s: Required value" % (i, name) for name in ["hosts", "secretName"] if not block.get(name)]
        if missing:
            warn("Skipped a TLS block: " + missing[0])
        else:
            hosts[block["secretName"]] = block["hosts"]
    for i, listener in enumerate(field(obj, "spec.listeners", [])):
        if listener["protocol"] not in ["HTTPS", "TLS"] or field(listener, "tls.mode") == "Passthrough":
            continue
        if not listener.get("hostname"):
            warn("Skipped a listener block: spec.listeners[%d].hostname: Required value: the hostname cannot be empty" % i)
            continue
        for ref in field(listener, "tls.certificateRefs", []):
            if ref.get("namespace", obj["metadata"]["namespace"]) == obj["metadata"]["namespace"]:
                hosts.setdefault(ref["name"], []).append(listener["hostname"])
            else:
                warn("Skipped a listener block: cross-namespace secret references are not allowed in listeners")
    return hosts

def _spec(obj, secret, hosts, issuer):
    hosts = list({host: True for host in hosts})
    addresses = [host for host in hosts if host.replace(".", "").isdigit() or ":" in host]
    names = {"ipAddresses": addresses, "dnsNames": [host for host in hosts if host not in addresses]}
    for name, _, note in NAME_LISTS:
        if annotation(obj, PREFIX + note):
            names[name] = names.get(name, []) + _split(annotation(obj, PREFIX + note))
    spec = {"secretName": secret, "issuerRef": issuer, "usages": DEFAULT_USAGES} | {name: found for name, found in names.items() if found}
    for note, path, read in _FIELDS:
        if annotation(obj, PREFIX + note) != None:
            parent, _, name = path.rpartition(".")
            (spec.setdefault(parent, {}) if parent else spec)[name] = read(annotation(obj, PREFIX + note))
    return spec

def reconcile_shim(op, obj):
    """Keeps a Certificate for each Secret that an Ingress or a Gateway serves."""
    metadata = obj["metadata"]
    asks = [annotation(obj, PREFIX + name) != None for name in ["issuer", "cluster-issuer"]]
    if not any(asks) and annotation(obj, "kubernetes.io/tls-acme") != "true" or "deletionTimestamp" in metadata:
        return

    def event(type, reason, message):
        record_event(op, obj, type, reason, message, "cert-manager-%s-shim" % obj["kind"].lower())

    issuer, fault = _issuer_ref(op, obj)
    if fault:
        event("Warning", "BadConfig", "Could not determine issuer for ingress due to bad annotations: " + fault)
        return
    hosts = _hosts_by_secret(obj, lambda message: event("Warning", "BadConfig", message))
    mine = {crt["metadata"]["name"]: crt for crt in owned(op, CERTIFICATE, obj)}
    for name in hosts:
        spec, labels = _spec(obj, name, hosts[name], issuer), metadata.get("labels", {})
        crt = mine.pop(name, None)
        if crt and (crt["spec"] != spec or field(crt, "metadata.labels", {}) != labels):
            generation = crt["metadata"]["generation"]
            crt["metadata"]["labels"], crt["spec"] = labels, spec
            if field(update_object(op, CERTIFICATE, crt), "metadata.generation", generation) != generation:
                event("Normal", "UpdateCertificate", 'Successfully updated Certificate "%s"' % name)
        elif not crt and not cached(op, CERTIFICATE, metadata["namespace"], name):
            own = {"namespace": metadata["namespace"], "name": name, "labels": labels, "ownerReferences": [owner_reference(obj)]}
            if create_object(op, CERTIFICATE, {"metadata": own, "spec": spec}):
                event("Normal", "CreateCertificate", 'Successfully created Certificate "%s"' % name)
    for name, crt in mine.items():
        if delete_object(op, CERTIFICATE, crt):
            event("Normal", "DeleteCertificate", 'Successfully deleted unrequired Certificate "%s"' % name)
