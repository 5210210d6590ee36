"""Issuers, and the CertificateRequests that they sign."""

load("@stdlib//operator.star", "annotation", "cached", "condition", "field", "holds", "record_event", "set_condition", "timestamp",
     "update_status")
load("_cert-manager.star", "CLUSTER_ISSUER", "DEFAULT_DURATION", "DEFAULT_USAGES", "ISSUER", "ISSUER_TYPES", "PREFIX", "REQUEST",
     "SECRET", "secret_text")

_END = "-----END CERTIFICATE-----"

def _namespace_of(op, issuer):
    return issuer["metadata"].get("namespace") or op["cluster_resource_namespace"]

def _authority_fault(op, issuer):
    """Returns the Secret of a CA issuer, and what is wrong with it or None."""
    namespace, name = _namespace_of(op, issuer), issuer["spec"]["ca"]["secretName"]
    secret = cached(op, SECRET, namespace, name)
    if not secret:
        return None, 'secrets "%s" not found' % name
    for key, noun, type in [("tls.crt", "certificate", "certificate"), ("tls.key", "private key", "key")]:
        if not secret_text(secret, key):
            return secret, "no data for \"%s\" in secret '%s/%s'" % (key, namespace, name)
        if field(x509.parse(secret_text(secret, key)), "type") != type:
            return secret, "error decoding %s PEM block" % noun
    return secret, None

def _readiness(op, issuer):
    spec = issuer["spec"]
    if "selfSigned" in spec:
        return True, "IsReady", ""
    if "ca" not in spec:
        types = [name for name in ISSUER_TYPES if name in spec]
        return False, "NotSimulated", "starkube: an issuer of the type %s is not simulated; use selfSigned or ca" % ", ".join(types)
    secret, fault = _authority_fault(op, issuer)
    if fault:
        return False, "ErrGetKeyPair", "Error getting keypair for CA issuer: " + fault
    if not x509.parse(secret_text(secret, "tls.crt")).get("is_ca"):
        return False, "ErrInvalidKeyPair", "Error getting keypair for CA issuer: certificate is not a CA"
    return True, "KeyPairVerified", "Signing CA verified"

def reconcile_issuer(op, issuer):
    """Keeps the Ready condition of an Issuer or a ClusterIssuer."""
    kind = ISSUER if issuer["kind"] == "Issuer" else CLUSTER_ISSUER
    ready, reason, message = _readiness(op, issuer)
    if set_condition(issuer, "Ready", ready, reason, message) and update_status(op, kind, issuer) and message:
        record_event(op, issuer, "Normal" if ready else "Warning", reason, message, "cert-manager-" + kind[2])

def _report(op, request, state, reason, message, source = "ca"):
    """Sets a request's Ready condition to Issued, Pending or Failed."""
    was_pending = condition(request, "Ready").get("reason") == "Pending"
    if not set_condition(request, "Ready", state == "Issued", state, message, observed = False):
        return
    if state in ["Failed", "Denied"]:
        request["status"]["failureTime"] = timestamp(time.now())
    if update_status(op, REQUEST, request) and reason and not (was_pending and state == "Pending"):
        type = "Warning" if state == "Failed" else "Normal"
        record_event(op, request, type, reason, message, "cert-manager-certificaterequests-issuer-" + source)

def _sign(request, key, issuer = None):
    spec, now = request["spec"], time.now()
    end = now + time.parse_duration(spec.get("duration", DEFAULT_DURATION))
    usages = spec.get("usages") or DEFAULT_USAGES
    return x509.sign(base64.decode(spec["request"]), key, now, end, issuer = issuer, is_ca = spec.get("isCA", False), usages = usages)

def _issue(op, request, chain, authority, source):
    request["status"].update(certificate = base64.encode(chain), ca = base64.encode(authority))
    _report(op, request, "Issued", "CertificateIssued", "Certificate fetched from issuer successfully", source)

def _self_sign(op, request, wanted):
    namespace, name = request["metadata"]["namespace"], annotation(request, PREFIX + "private-key-secret-name")
    if not name:
        message = 'Annotation "%sprivate-key-secret-name" missing or reference empty: secret name missing' % PREFIX
        return _report(op, request, "Failed", "MissingAnnotation", message, "selfsigned")
    key = secret_text(cached(op, SECRET, namespace, name), "tls.key")
    if not key:
        message = 'Referenced secret %s/%s not found: secrets "%s" not found' % (namespace, name, name)
        return _report(op, request, "Pending", "MissingSecret", message, "selfsigned")
    if field(x509.parse(key), "public_key") != wanted["public_key"]:
        message = "Error generating certificate template: CSR not signed by referenced private key"
        return _report(op, request, "Failed", "ErrorKeyMatch", message, "selfsigned")
    if not wanted["subject"]:
        message = "Certificate will be issued with an empty Issuer DN, which contravenes RFC 5280 and could break some strict clients"
        record_event(op, request, "Warning", "BadConfig", message, "cert-manager-certificaterequests-issuer-selfsigned")
    certificate = _sign(request, key)
    return _issue(op, request, certificate, certificate, "selfsigned")

def _sign_with_authority(op, request, issuer):
    secret, fault = _authority_fault(op, issuer)
    place = "%s/%s" % (_namespace_of(op, issuer), issuer["spec"]["ca"]["secretName"])
    if fault:
        message = "Failed to parse signing CA keypair from secret %s: %s" % (place, fault)
        return _report(op, request, "Pending", "SecretInvalidData", message)
    key = secret_text(secret, "tls.key")
    blocks = (secret_text(secret, "tls.crt") + "\n" + secret_text(secret, "ca.crt")).split(_END)[:-1]
    chain = list({block.strip() + "\n" + _END + "\n": True for block in blocks})
    if x509.parse(key)["public_key"] != x509.parse(chain[0])["public_key"]:
        message = "Error signing certificate: error creating x509 certificate: x509: provided PrivateKey doesn't match parent's PublicKey"
        return _report(op, request, "Failed", "SigningError", message)
    intermediates = [certificate for certificate in chain if not field(x509.parse(certificate), "self_signed")]
    return _issue(op, request, _sign(request, key, chain[0]) + "".join(intermediates), chain[-1], "ca")

def reconcile_request(op, request):
    """Approves a CertificateRequest, and has its issuer sign it."""
    ref = request["spec"]["issuerRef"]
    if ref.get("group", "") not in ["", "cert-manager.io"] or condition(request, "Ready").get("reason") in ["Issued", "Failed", "Denied"]:
        return None
    if holds(request, "Denied"):
        return _report(op, request, "Denied", None, "The CertificateRequest was denied by an approval controller")
    if not holds(request, "Approved"):
        message = "Certificate request has been approved by cert-manager.io"
        set_condition(request, "Approved", True, "cert-manager.io", message, observed = False)
        if op["approves"] and update_status(op, REQUEST, request):
            record_event(op, request, "Normal", "cert-manager.io", message, "cert-manager-certificaterequests-approver")
        return None
    kind = CLUSTER_ISSUER if ref.get("kind") == "ClusterIssuer" else ISSUER
    issuer = cached(op, kind, request["metadata"]["namespace"] if kind == ISSUER else "", ref["name"])
    if not issuer:
        message = 'Referenced "%s" not found: %s.cert-manager.io "%s" not found' % (kind[1], kind[1].lower(), ref["name"])
        return _report(op, request, "Pending", "IssuerNotFound", message)
    if not holds(issuer, "Ready") or not ("ca" in issuer["spec"] or "selfSigned" in issuer["spec"]):
        return _report(op, request, "Pending", "IssuerNotReady", "Referenced issuer does not have a Ready status condition")
    wanted = x509.parse(base64.decode(request["spec"]["request"]))
    if field(wanted, "type") != "request":
        message = "Error generating certificate template: error decoding certificate request PEM block"
        return _report(op, request, "Failed", "SigningError", message)
    return _self_sign(op, request, wanted) if "selfSigned" in issuer["spec"] else _sign_with_authority(op, request, issuer)
