"""Images whose entrypoint is kubectl."""

for name in ["*/bitnami/kubectl", "*/bitnamilegacy/kubectl"]:
    image(name, user = 1001, env = {"HOME": "/"}, entrypoint = ["kubectl"], command = ["--help"])

image("*/alpine/kubectl", entrypoint = ["kubectl"])
image("registry.k8s.io/kubectl", user = 0, entrypoint = ["/bin/kubectl"])
image(
    "*/rancher/kubectl",
    like = "scratch",
    user = "kubectl",
    entrypoint = ["/bin/kubectl"],
    command = ["help"],
    programs = {"/bin/kubectl": None},
)
