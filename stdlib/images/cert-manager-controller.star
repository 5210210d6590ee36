load("@stdlib//operator.star", "is_served", "kind", "operator", "run_operator")
load("_cert-manager-certificates.star", "reconcile_certificate")
load("_cert-manager-issuers.star", "reconcile_issuer", "reconcile_request")
load("_cert-manager-shim.star", "reconcile_shim")
load("_cert-manager.star", "CERTIFICATE", "CLUSTER_ISSUER", "ISSUER", "REQUEST", "SECRET", "serve_health", "settings")

INGRESS = kind("networking.k8s.io/v1", "Ingress", "ingresses")
GATEWAY = kind("gateway.networking.k8s.io/v1", "Gateway", "gateways")

def main(process):
    setting = settings(process)
    serve_health(process, setting("metrics-listen-address", "metricsListenAddress", 9402),
                 setting("internal-healthz-listen-address", "healthzListenAddress", 9403))
    op = operator(process, "cert-manager-certificates-issuing")
    op["cluster_resource_namespace"] = setting("cluster-resource-namespace", "clusterResourceNamespace", "kube-system")
    op["owns_secrets"] = setting("enable-certificate-owner-ref", "enableCertificateOwnerRef")
    op["approves"] = "-certificaterequests-approver" not in setting("controllers", "controllers", "")
    op["default_issuer"] = {
        "name": setting("default-issuer-name", "ingressShimConfig.defaultIssuerName"),
        "kind": setting("default-issuer-kind", "ingressShimConfig.defaultIssuerKind", "Issuer"),
        "group": setting("default-issuer-group", "ingressShimConfig.defaultIssuerGroup", "cert-manager.io"),
    }
    reconcilers = {
        ISSUER: reconcile_issuer,
        CLUSTER_ISSUER: reconcile_issuer,
        REQUEST: reconcile_request,
        CERTIFICATE: reconcile_certificate,
        INGRESS: reconcile_shim,
    }
    if setting("enable-gateway-api", "enableGatewayAPI") or setting("enable-gateway-api", "gatewayAPI.enabled"):
        if not is_served(op, GATEWAY):
            fail("the Gateway API CRDs do not seem to be present, but ExperimentalGatewayAPISupport is set to true. " +
                 "Please install the gateway-api CRDs.")
        reconcilers[GATEWAY] = reconcile_shim
    else:
        print("starkube: as in cert-manager, annotations on Gateways need config.enableGatewayAPI or --enable-gateway-api")
    delay = time.second
    while not is_served(op, CERTIFICATE):
        print("failed to list *v1.Certificate: the server could not find the requested resource (get certificates.cert-manager.io)")
        process.sleep(delay)
        delay = min(2 * delay, 30 * time.second)
    run_operator(op, reconcilers, also = [SECRET])

image("*/cert-manager-controller", user = 1000, main = main)
