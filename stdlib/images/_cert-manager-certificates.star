"""Certificates. Each call takes one step, whose write brings about the next call:

1. If the Secret does not match the spec, or renewal is due, the condition Issuing becomes true.
2. The next private key goes into a temporary Secret.
3. A CertificateRequest asks the issuer to sign it.
4. The key and the certificate go into the Secret, the revision counts up, and Issuing is removed.
"""

load("@stdlib//operator.star", "annotation", "apply_object", "cached", "condition", "create_object", "delete_object", "field", "holds",
     "owned", "owner_reference", "record_event", "set_condition", "timestamp", "update_status")
load("_cert-manager.star", "CERTIFICATE", "NAME_LISTS", "PREFIX", "REQUEST", "SECRET", "SUBJECT_LISTS", "not_simulated", "secret_text")

_MANAGED = {"controller.cert-manager.io/fao": "true"}
_UNCOPIED = ("kubectl.kubernetes.io/", "fluxcd.io/", "argocd.argoproj.io/")
_FIRST_RETRY = time.hour
_LAST_RETRY = 32 * time.hour

def _event(op, crt, type, reason, message, controller):
    record_event(op, crt, type, reason, message, "cert-manager-certificates-" + controller)

def _subject(spec):
    """Returns the subject that a spec asks for, as the module x509 takes it."""
    subject = {}
    for part in spec.get("literalSubject", "").replace("\\,", "\0").split(","):
        name, is_pair, text = part.strip().partition("=")
        if is_pair:
            subject.setdefault(name.upper(), []).append(text.replace("\0", ","))
    lists = {short: field(spec, "subject." + name) for name, short, _ in SUBJECT_LISTS}
    texts = {"CN": spec.get("commonName"), "SERIALNUMBER": field(spec, "subject.serialNumber")}
    return subject | {short: found for short, found in lists.items() if found} | {short: [text] for short, text in texts.items() if text}

def _key_spec(spec):
    algorithm = field(spec, "privateKey.algorithm", "RSA")
    return algorithm, None if algorithm == "Ed25519" else field(spec, "privateKey.size", {"RSA": 2048, "ECDSA": 256}[algorithm])

def _key_mismatches(key, spec):
    algorithm, size = _key_spec(spec)
    if key["algorithm"] != algorithm:
        return ["spec.privateKey.algorithm"]
    return ["spec.privateKey.size"] if size and key["size"] != size else []

def _name_mismatches(found, spec):
    wanted = x509.parse(_request_text(spec, x509.key("any", "Ed25519")))
    fields = ["spec." + name for name, short, _ in NAME_LISTS if sorted(found[short]) != sorted(wanted[short])]
    parts = [("commonName", "CN"), ("subject.serialNumber", "SERIALNUMBER")] + [("subject." + n, short) for n, short, _ in SUBJECT_LISTS]
    return fields + ["spec." + name for name, short in parts if found["subject"].get(short) != wanted["subject"].get(short)]

def _issuer_of(ref):
    return "%s.%s/%s" % (ref.get("kind") or "Issuer", ref.get("group") or "cert-manager.io", ref.get("name", ""))

def _request_mismatches(request, spec):
    asked = request["spec"]
    fields = _name_mismatches(x509.parse(base64.decode(asked["request"])), spec)
    fields += ["spec." + name for name in ["isCA", "usages"] if (asked.get(name) or None) != (spec.get(name) or None)]
    if "duration" in asked and "duration" in spec and time.parse_duration(asked["duration"]) != time.parse_duration(spec["duration"]):
        fields.append("spec.duration")
    return fields + (["spec.issuerRef"] if _issuer_of(asked["issuerRef"]) != _issuer_of(spec["issuerRef"]) else [])

def _request_text(spec, key):
    return x509.request(key, _subject(spec), **{short: spec.get(name, []) for name, short, _ in NAME_LISTS})

def _listed(fields):
    return "[%s]" % " ".join(fields)

def _fault(crt, secret, request):
    """Returns the reason and the message for which a Secret does not hold what its Certificate asks for, or None."""
    spec, cause = crt["spec"], "Issuing certificate as Secret "
    if not secret:
        return "DoesNotExist", cause + "does not exist"
    for name, lack in [("", "any data"), ("tls.key", "a private key"), ("tls.crt", "a certificate")]:
        if not (secret_text(secret, name) if name else secret.get("data")):
            return "MissingData", cause + "does not contain " + lack
    key, certificate = x509.parse(secret_text(secret, "tls.key")), x509.parse(secret_text(secret, "tls.crt"))
    if field(key, "type") != "key":
        return "InvalidKeyPair", cause + "contains invalid private key data: error decoding private key PEM block"
    if field(certificate, "type") != "certificate":
        return "InvalidCertificate", cause + "contains an invalid certificate: error decoding certificate PEM block"
    if key["public_key"] != certificate["public_key"]:
        return "InvalidKeyPair", cause + "contains a private key that does not match the certificate"
    issuer = _issuer_of({part: annotation(secret, PREFIX + "issuer-" + part, "") for part in ["name", "kind", "group"]})
    if annotation(secret, PREFIX + "issuer-name") != None and issuer != _issuer_of(spec["issuerRef"]):
        return "IncorrectIssuer", cause + 'was previously issued by "%s"' % issuer
    holder = annotation(secret, PREFIX + "certificate-name", crt["metadata"]["name"])
    if holder != crt["metadata"]["name"]:
        return "IncorrectCertificate", ('Secret was issued for "%s". If this message is not transient, ' % holder +
                                        "you might have two conflicting Certificates pointing to the same secret.")
    if _key_mismatches(key, spec):
        return "SecretMismatch", "Existing private key is not up to date for spec: " + _listed(_key_mismatches(key, spec))
    if request and x509.parse(base64.decode(request["spec"]["request"]))["public_key"] != key["public_key"]:
        return "SecretMismatch", "Secret contains a private key that does not match the current CertificateRequest"
    fields = _request_mismatches(request, spec) if request else _name_mismatches(certificate, spec)
    if fields and request:
        return "RequestChanged", "Fields on existing CertificateRequest resource not up to date: " + _listed(fields)
    if fields:
        return "SecretMismatch", "Issuing certificate as Existing issued Secret is not up to date for spec: " + _listed(fields)
    return None

def _renewal_time(certificate, spec):
    life = certificate["not_after"] - certificate["not_before"]
    before = time.parse_duration(spec.get("renewBefore", "0s"))
    if not before or before >= life:
        before = life / 100 * spec["renewBeforePercentage"] if "renewBeforePercentage" in spec else life / 3
    return time.from_timestamp((certificate["not_after"] - before).unix)

def _update_readiness(crt, certificate, fault):
    """Brings a Certificate's Ready condition and times up to date, and reports whether that changed them."""
    before = dict(crt.get("status", {}))
    if not fault and time.now() > certificate["not_after"]:
        fault = "Expired", "Certificate expired on " + certificate["not_after"].format("Mon, 02 Jan 2006 15:04:05 MST")
    set_condition(crt, "Ready", not fault, *(fault or ("Ready", "Certificate is up to date and has not expired")))
    for name in ["notBefore", "notAfter", "renewalTime"]:
        crt["status"].pop(name, None)
    if certificate:
        crt["status"].update(notBefore = timestamp(certificate["not_before"]), notAfter = timestamp(certificate["not_after"]),
                             renewalTime = timestamp(_renewal_time(certificate, crt["spec"])))
    return crt["status"] != before

def _revision(request):
    text = annotation(request, PREFIX + "certificate-revision", "")
    return int(text) if text.isdigit() else 0

def _wanted_secret(op, crt, old, key, chain, authority):
    spec, certificate = crt["spec"], x509.parse(chain)
    subject = certificate["subject"]
    notes = {note: ",".join(subject.get(short, [])) for _, short, note in SUBJECT_LISTS + [("", "SERIALNUMBER", "subject-serialnumber")]}
    notes = {note: text for note, text in notes.items() if text}
    notes.update({note: ",".join(certificate[short]) for _, short, note in NAME_LISTS if certificate[short] or short != "emails"})
    notes.update({"issuer-" + part: spec["issuerRef"].get(part, "") for part in ["name", "kind", "group"]})
    notes.update({"common-name": "".join(subject.get("CN", [])), "certificate-name": crt["metadata"]["name"]})
    data = {"tls.key": key, "tls.crt": chain, "ca.crt": authority}
    for output in spec.get("additionalOutputFormats", []):
        if output["type"] == "DER":
            data["key.der"] = base64.decode("".join(key.strip().splitlines()[1:-1]))
        else:
            data["tls-combined.pem"] = key + "\n" + chain
    metadata = {
        "namespace": crt["metadata"]["namespace"],
        "name": spec["secretName"],
        "labels": field(spec, "secretTemplate.labels", {}) | _MANAGED,
        "annotations": field(spec, "secretTemplate.annotations", {}) | {PREFIX + note: text for note, text in notes.items()},
    }
    if op["owns_secrets"]:
        metadata["ownerReferences"] = [owner_reference(crt)]
    encoded = {name: base64.encode(text) for name, text in data.items() if text}
    return {"metadata": metadata, "type": field(old, "type", "kubernetes.io/tls"), "data": encoded}

def _next_key(op, crt, secret):
    """Returns the private key for the next revision, or None after a step towards having one."""
    spec, status, metadata = crt["spec"], crt["status"], crt["metadata"]
    kept = owned(op, SECRET, crt)
    kept = [found for found in kept if field(found, "metadata.labels", {}).get(PREFIX + "next-private-key")]
    if kept:
        key, name = secret_text(kept[0], "tls.key"), kept[0]["metadata"]["name"]
        if field(x509.parse(key), "type") != "key" or _key_mismatches(x509.parse(key), spec):
            delete_object(op, SECRET, kept[0])
        elif status.get("nextPrivateKeySecretName") != name:
            status["nextPrivateKeySecretName"] = name
            update_status(op, CERTIFICATE, crt)
        else:
            return key
        return None
    old = x509.parse(secret_text(secret, "tls.key")) if field(spec, "privateKey.rotationPolicy") == "Never" else None
    reused = field(old, "type") == "key"
    if reused and _key_mismatches(old, spec):
        message = ('User intervention required: existing private key in Secret "%s" does not match requirements on Certificate resource, ' +
                   "mismatching fields: %s") % (spec["secretName"], _listed(_key_mismatches(old, spec)))
        return _event(op, crt, "Warning", "CannotRegenerateKey", message, "key-manager")
    key = old["pkcs8"] if reused else x509.key("%s/%d" % (metadata["uid"], status.get("revision", 0)), *_key_spec(spec))
    made = create_object(op, SECRET, {
        "metadata": {"namespace": metadata["namespace"], "generateName": metadata["name"] + "-", "ownerReferences": [owner_reference(crt)],
                     "labels": _MANAGED | {PREFIX + "next-private-key": "true"}},
        "data": {"tls.key": base64.encode(key)},
    })
    if made and reused:
        message = 'Reusing private key stored in existing Secret resource "%s"' % spec["secretName"]
        _event(op, crt, "Normal", "Reused", message, "key-manager")
    elif made:
        message = 'Stored new private key in temporary Secret resource "%s"' % made["metadata"]["name"]
        _event(op, crt, "Normal", "Generated", message, "key-manager")
    return None

def _ask(op, crt, key, revision):
    spec, metadata = crt["spec"], crt["metadata"]
    notes = {name: text for name, text in metadata.get("annotations", {}).items() if not name.startswith(_UNCOPIED)}
    notes[PREFIX + "certificate-name"] = metadata["name"]
    notes[PREFIX + "certificate-revision"] = str(revision)
    notes[PREFIX + "private-key-secret-name"] = crt["status"]["nextPrivateKeySecretName"]
    asked = {name: spec[name] for name in ["issuerRef", "isCA", "usages"] if name in spec}
    if "duration" in spec:
        asked["duration"] = str(time.parse_duration(spec["duration"]))
    name = "%s-%d" % (metadata["name"], revision)
    made = create_object(op, REQUEST, {
        "metadata": {"namespace": metadata["namespace"], "name": name, "labels": metadata.get("labels", {}), "annotations": notes,
                     "ownerReferences": [owner_reference(crt)]},
        "spec": dict(asked, request = base64.encode(_request_text(spec, key))),
    })
    if made:
        _event(op, crt, "Normal", "Requested", 'Created new CertificateRequest resource "%s"' % name, "request-manager")

def _issue(op, crt, secret, request):
    spec, status = crt["spec"], crt["status"]
    key = _next_key(op, crt, secret)
    if not key:
        return
    revision = status.get("revision", 0) + 1
    if not request:
        _ask(op, crt, key, revision)
        return
    key = x509.parse(key)
    failure = field(request, "status.failureTime")
    is_stale = failure and failure < condition(crt, "Issuing").get("lastTransitionTime", "")
    is_for_key = x509.parse(base64.decode(request["spec"]["request"]))["public_key"] == key["public_key"]
    if is_stale or not is_for_key or _request_mismatches(request, spec):
        delete_object(op, REQUEST, request)
    elif failure:
        cause = condition(request, "Denied") or condition(request, "Ready")
        message = "The certificate request has failed to complete and will be retried: " + cause.get("message", "")
        set_condition(crt, "Issuing", False, cause.get("reason", "Failed"), message)
        status.update(lastFailureTime = timestamp(time.now()), failedIssuanceAttempts = status.get("failedIssuanceAttempts", 0) + 1)
        if update_status(op, CERTIFICATE, crt):
            _event(op, crt, "Warning", cause.get("reason", "Failed"), message, "issuing")
    elif holds(request, "Ready") and field(x509.parse(base64.decode(field(request, "status.certificate", ""))), "type") == "certificate":
        chain, authority = [base64.decode(request["status"].get(name, "")) for name in ["certificate", "ca"]]
        encoded = key["pkcs8" if field(spec, "privateKey.encoding") == "PKCS8" else "pkcs1"]
        if not apply_object(op, SECRET, _wanted_secret(op, crt, secret, encoded, chain, authority)):
            return
        crt["status"] = {"revision": revision, "conditions": [c for c in status["conditions"] if c["type"] != "Issuing"]}
        _update_readiness(crt, x509.parse(chain), None)
        if update_status(op, CERTIFICATE, crt):
            _event(op, crt, "Normal", "Issuing", "The certificate has been successfully issued", "issuing")

def _tidy(op, crt, secret, requests):
    """Removes what issuing has left behind, and keeps the Secret's metadata as the spec has it."""
    for found in owned(op, SECRET, crt):
        if field(found, "metadata.labels", {}).get(PREFIX + "next-private-key"):
            delete_object(op, SECRET, found)
    for request in sorted(requests, key = _revision)[:-crt["spec"].get("revisionHistoryLimit", 1)]:
        delete_object(op, REQUEST, request)
    wanted = _wanted_secret(op, crt, secret, *[secret_text(secret, name) for name in ["tls.key", "tls.crt", "ca.crt"]])
    applied = op.setdefault("applied", {})
    parts = ["metadata.labels", "metadata.annotations", "data"]
    lacks = any([field(secret, part, {}) | field(wanted, part) != field(secret, part) for part in parts])
    if lacks or applied.get(crt["metadata"]["uid"], crt["metadata"]["generation"]) != crt["metadata"]["generation"]:
        apply_object(op, SECRET, wanted)
    applied[crt["metadata"]["uid"]] = crt["metadata"]["generation"]

def _retry_time(crt, request):
    """Returns when an issuance that failed may be tried again. A change to the spec ends the wait."""
    status = crt["status"]
    if "lastFailureTime" not in status or request and _request_mismatches(request, crt["spec"]):
        return time.now()
    delay = _FIRST_RETRY * (1 << min(status.get("failedIssuanceAttempts", 1) - 1, 8))
    return time.parse_time(status["lastFailureTime"]) + min(delay, _LAST_RETRY)

def _has_rival(op, crt, secret):
    holder = annotation(secret, PREFIX + "certificate-name", crt["metadata"]["name"])
    rival = holder != crt["metadata"]["name"] and cached(op, CERTIFICATE, crt["metadata"]["namespace"], holder)
    return field(rival, "spec.secretName") == crt["spec"]["secretName"]

def reconcile_certificate(op, crt):
    """Takes the next step for a Certificate, and returns when it is due for renewal or expires."""
    if "deletionTimestamp" in crt["metadata"]:
        return None
    for name in not_simulated(crt["spec"]):
        op["process"].assume("%s of certificate/%s is not simulated, and is assumed not to matter" % (name, crt["metadata"]["name"]))
    secret = cached(op, SECRET, crt["metadata"]["namespace"], crt["spec"]["secretName"])
    requests = owned(op, REQUEST, crt)
    by_revision = {_revision(request): request for request in requests}
    revision = field(crt, "status.revision", 0)
    fault = _fault(crt, secret, by_revision.get(revision))
    certificate = x509.parse(secret_text(secret, "tls.crt"))
    certificate = certificate if field(certificate, "type") == "certificate" else None
    if _update_readiness(crt, certificate, fault):
        update_status(op, CERTIFICATE, crt)
        return None
    expiry = certificate["not_after"] + time.second if holds(crt, "Ready") else None
    if holds(crt, "Issuing"):
        _issue(op, crt, secret, by_revision.get(revision + 1))
        return expiry
    if not fault:
        renewal = _renewal_time(certificate, crt["spec"])
        if time.now() < renewal:
            _tidy(op, crt, secret, requests)
            return renewal
        fault = "Renewing", "Renewing certificate as renewal was scheduled at " + renewal.format("2006-01-02 15:04:05 -0700 MST")
    retry = _retry_time(crt, by_revision.get(revision + 1))
    if retry > time.now():
        return min(retry, expiry or retry)
    if not _has_rival(op, crt, secret):
        set_condition(crt, "Issuing", True, *fault)
        if update_status(op, CERTIFICATE, crt):
            _event(op, crt, "Normal", "Issuing", fault[1], "trigger")
    return None
