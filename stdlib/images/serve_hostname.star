"""The server of kubernetes.io's "Debug Services", which later became a subcommand of agnhost."""

load("_common.star", "serve_hostname")

for name in ["registry.k8s.io", "k8s.gcr.io", "gcr.io/google_containers"]:
    image(name + "/serve_hostname", entrypoint = ["/serve_hostname"], main = serve_hostname)
