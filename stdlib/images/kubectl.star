"""Images whose entrypoint is kubectl. Their other files are assumed."""

for name in ["*/bitnami/kubectl", "*/bitnamilegacy/kubectl", "*/rancher/kubectl", "*/alpine/kubectl", "registry.k8s.io/kubectl"]:
    image(name, entrypoint = ["kubectl"], command = ["--help"])
