load("@stdlib//operator.star", "create_object", "field", "is_served", "operator")
load("_cert-manager.star", "REQUEST")
load("_common.star", "flags")

def check(op, namespace):
    """Returns why the API is not ready, from the dry runs of a valid and an invalid request, or None."""
    if not is_served(op, REQUEST):
        return "the cert-manager CRDs are not yet installed on the Kubernetes API server"

    def attempt(text):
        spec = {"request": base64.encode(text), "issuerRef": {"name": "cmapichecker"}}
        metadata = {"namespace": namespace, "generateName": "cmapichecker-"}
        return create_object(op, REQUEST, {"metadata": metadata, "spec": spec}, dry_run = True)

    valid = attempt(x509.request(x509.key("cmapichecker"), dns_names = ["example.com"]))
    if not valid:
        return "the cert-manager webhook deployment is not ready yet" if "connection refused" in op["error"] else op["error"]
    if not field(valid, "spec.username"):
        return "the cert-manager mutation webhook did not mutate the dry-run CertificateRequest object"
    if attempt("invalid"):
        return "the cert-manager validating webhook did not validate the dry-run CertificateRequest object"
    return None

def main(process):
    given = flags(process.args)
    op = operator(process, "cert-manager-startupapicheck")
    namespace = given.get("namespace") or process.read_file("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
    end = time.now() + time.parse_duration(given.get("wait", "0s"))
    while True:
        fault = check(op, namespace)
        if not fault:
            print("The cert-manager API is ready")
            return 0
        if time.now() >= end:
            process.write("error: " + fault + "\n", stderr = True)
            return 1
        process.sleep(given.get("interval", "5s"))

image("*/cert-manager-startupapicheck", user = 1000, main = main)
