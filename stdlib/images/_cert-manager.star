"""What cert-manager's programs share."""

load("@stdlib//operator.star", "field", "kind")
load("_common.star", "flags")

PREFIX = "cert-manager.io/"
CERTIFICATE = kind("cert-manager.io/v1", "Certificate", "certificates")
REQUEST = kind("cert-manager.io/v1", "CertificateRequest", "certificaterequests")
ISSUER = kind("cert-manager.io/v1", "Issuer", "issuers")
CLUSTER_ISSUER = kind("cert-manager.io/v1", "ClusterIssuer", "clusterissuers")
SECRET = kind("v1", "Secret", "secrets")

DEFAULT_DURATION = "2160h"
DEFAULT_USAGES = ["digital signature", "key encipherment"]
ISSUER_TYPES = ["acme", "ca", "selfSigned", "vault", "venafi"]

# The lists of a subject: their names in a Certificate, in the module x509, and in annotations.
SUBJECT_LISTS = [
    ("organizations", "O", "subject-organizations"),
    ("organizationalUnits", "OU", "subject-organizationalunits"),
    ("countries", "C", "subject-countries"),
    ("provinces", "ST", "subject-provinces"),
    ("localities", "L", "subject-localities"),
    ("streetAddresses", "STREET", "subject-streetaddresses"),
    ("postalCodes", "POSTALCODE", "subject-postalcodes"),
]

# Likewise for the alternative names.
NAME_LISTS = [
    ("ipAddresses", "ip_addresses", "ip-sans"),
    ("uris", "uris", "uri-sans"),
    ("emailAddresses", "emails", "email-sans"),
    ("dnsNames", "dns_names", "alt-names"),
]

def settings(process):
    """Returns a function that looks a setting up by its flag, and then by its path in the configuration file."""
    given = flags(process.args)
    config = yaml.decode(process.read_file(given["config"]) or "") if "config" in given else None

    def setting(flag, path, default = None):
        value = given.get(flag, field(config, path, default))
        return {"true": True, "false": False}.get(value, value) if type(value) == "string" else value

    return setting

def serve_health(process, *addresses):
    """Answers probes at ports, or at addresses that end in one."""
    for address in addresses:
        port = int(str(address).rpartition(":")[2])
        if port:
            process.listen(port, "ok")

def secret_text(secret, key):
    """Returns a value of a Secret, which may be None, or else ""."""
    return base64.decode(field(secret, "data", {}).get(key, ""))

def not_simulated(spec):
    """Lists the fields of a Certificate's spec that have no effect here."""
    return ["spec." + name for name in ["keystores", "nameConstraints", "otherNames", "renewal", "signatureAlgorithm"] if name in spec]
