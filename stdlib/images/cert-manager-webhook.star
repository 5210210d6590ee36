load("@stdlib//operator.star", "admission_handler", "create_object", "field", "operator", "path_of", "request")
load("_cert-manager.star", "DEFAULT_DURATION", "ISSUER_TYPES", "PREFIX", "SECRET", "not_simulated", "serve_health", "settings")

UNITS = ["ns", "us", "µs", "ms", "s", "m", "h"]

def is_duration(text):
    """Reports whether Go can read a duration, which has no unit for days."""
    numbers = "".join([c if c.isdigit() or c == "." else " " for c in text.elems()]).split()
    units = "".join([" " if c.isdigit() or c == "." else c for c in text.elems()]).split()
    well_formed = all([n.strip(".") and n.count(".") < 2 and len(n) < 8 for n in numbers]) and all([unit in UNITS for unit in units])
    return text[:1].isdigit() and len(numbers) == len(units) and well_formed

def is_address(text):
    parts = text.split(".")
    is_v6 = ":" in text and not text.lower().strip("0123456789abcdef:.")
    return is_v6 or len(parts) == 4 and all([part.isdigit() and int(part) < 256 and str(int(part)) == part for part in parts])

def invalid(path, value, detail):
    return "spec%s: Invalid value: %s: %s" % (path and "." + path, json.encode(value), detail)

def issuer_ref_faults(ref):
    if not ref.get("name"):
        return ["spec.issuerRef.name: Required value: must be specified"]
    if ref.get("group", "") in ["", "cert-manager.io"] and ref.get("kind", "") not in ["", "Issuer", "ClusterIssuer"]:
        hint = "" if ref.get("group") else " (did you forget to set spec.issuerRef.kind.group?)"
        return [invalid("issuerRef.kind", ref["kind"], "must be one of Issuer or ClusterIssuer" + hint)]
    return []

def duration_faults(spec):
    faults, duration = [], time.parse_duration(spec.get("duration", DEFAULT_DURATION))
    if duration < time.hour:
        faults.append(invalid("duration", duration.nanoseconds, "certificate duration must be greater than 1h0m0s"))
    if "renewBefore" not in spec:
        return faults
    before = time.parse_duration(spec["renewBefore"])
    for is_wrong, detail in [
        ("renewBeforePercentage" in spec, "renewBefore and renewBeforePercentage are mutually exclusive and cannot both be set"),
        (before < 5 * time.minute, "certificate renewBefore must be greater than 5m0s"),
        (before >= duration, "certificate duration %s must be greater than renewBefore %s" % (duration, before)),
    ]:
        if is_wrong:
            faults.append(invalid("renewBefore", before.nanoseconds, detail))
    return faults

def certificate_faults(spec):
    faults = [] if spec.get("secretName") else ["spec.secretName: Required value: must be specified"]
    faults += issuer_ref_faults(spec.get("issuerRef", {}))
    names = ["commonName", "literalSubject", "dnsNames", "uris", "emailAddresses", "ipAddresses", "otherNames"]
    if not any([spec.get(name) for name in names]):
        faults.append(invalid("", "", "at least one of commonName (from the commonName field or from a literalSubject), " +
                                      "dnsNames, emailSANs, ipAddresses, otherNames, or uriSANs must be set"))
    if len(spec.get("commonName", "")) > 64:
        faults.append("spec.commonName: Too long: may not be more than 64 bytes")
    for i, address in enumerate(spec.get("ipAddresses", [])):
        if not is_address(address):
            faults.append(invalid("ipAddresses[%d]" % i, address, "invalid IP address"))
    algorithm, size = field(spec, "privateKey.algorithm", "RSA"), field(spec, "privateKey.size")
    if size and algorithm == "RSA" and (size < 2048 or size > 8192):
        faults.append(invalid("privateKey.size", size, "must be between 2048 and 8192 for rsa keyAlgorithm"))
    if size and algorithm == "ECDSA" and size not in [256, 384, 521]:
        faults.append('spec.privateKey.size: Unsupported value: %d: supported values: "256", "384", "521"' % size)
    faults += duration_faults(spec)
    if spec.get("revisionHistoryLimit", 1) < 1:
        faults.append(invalid("revisionHistoryLimit", spec["revisionHistoryLimit"], "must not be less than 1"))
    for name in field(spec, "secretTemplate.annotations", {}):
        if name.startswith(PREFIX) and name != PREFIX + "allow-direct-injection":
            faults.append(invalid("secretTemplate.annotations", name, "cert-manager.io/* annotations are not allowed"))
    return faults

def request_faults(spec):
    faults = issuer_ref_faults(spec.get("issuerRef", {}))
    if field(x509.parse(base64.decode(spec.get("request", ""))), "type") != "request":
        faults.append(invalid("request", spec.get("request", ""), "error decoding certificate request PEM block"))
    return faults

def issuer_faults(spec):
    types = [name for name in ISSUER_TYPES if name in spec]
    faults = ["spec.%s: Forbidden: may not specify more than one issuer type" % name for name in types[1:]]
    if "ca" in spec and not spec["ca"].get("secretName"):
        faults.append("spec.ca.secretName: Required value")
    return faults if types else ["spec: Required value: at least one issuer must be configured"]

CHECKS = {"Certificate": certificate_faults, "CertificateRequest": request_faults, "Issuer": issuer_faults, "ClusterIssuer": issuer_faults}

def refusal(code, reason, message):
    return {"allowed": False, "status": {"code": code, "reason": reason, "message": message}}

def review(path, asked):
    kind, spec = asked["kind"]["kind"], field(asked, "object.spec", {})
    if path == "/mutate":
        if kind != "CertificateRequest":
            return None
        return {"patch": [{"op": "add", "path": "/spec/" + name, "value": value} for name, value in asked["userInfo"].items()]}
    if asked.get("subResource") or kind not in CHECKS:
        return None
    for name in ["duration", "renewBefore"]:
        if name in spec and not is_duration(spec[name]):
            unit = spec[name].lstrip("0123456789.")
            fault = 'unknown unit "%s"' % unit if unit else "missing unit"
            return refusal(400, "BadRequest", 'time: %s in duration "%s"' % (fault, spec[name]))
    faults = CHECKS[kind](spec)
    if faults:
        return refusal(406, "NotAcceptable", faults[0] if len(faults) == 1 else "[%s]" % ", ".join(faults))
    ignored = not_simulated(spec) + ["spec." + name for name in ["acme", "vault", "venafi"] if name in spec]
    return {"warnings": ["starkube: %s is not simulated" % name for name in ignored]}

def main(process):
    setting = settings(process)
    process.listen(int(setting("secure-port", "securePort", 6443)), admission_handler(review))
    serve_health(process, setting("healthz-port", "healthzPort", 6080), setting("metrics-listen-address", "metricsListenAddress", 9402))

    # The authority that cainjector puts into the webhook's own configurations.
    namespace = setting("dynamic-serving-ca-secret-namespace", "tlsConfig.dynamic.secretNamespace")
    name = setting("dynamic-serving-ca-secret-name", "tlsConfig.dynamic.secretName")
    op = operator(process, "cert-manager-webhook")
    if not name or request(op, "GET", path_of(SECRET, namespace, name)):
        return
    key, now = x509.key(process.hostname, "ECDSA", 384), time.now()
    authority = x509.sign(x509.request(key, {"CN": "cert-manager-webhook-ca"}), key, now, now + 365 * 24 * time.hour, is_ca = True)
    data = {"ca.crt": authority, "tls.crt": authority, "tls.key": x509.parse(key)["pkcs1"]}
    secret = {
        "metadata": {"namespace": namespace, "name": name, "annotations": {PREFIX + "allow-direct-injection": "true"}},
        "data": {each: base64.encode(text) for each, text in data.items()},
    }
    if not create_object(op, SECRET, secret):
        print("failed to generate the CA: " + op["error"])

image("*/cert-manager-webhook", user = 1000, main = main)
