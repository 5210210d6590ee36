"""Google's sample server, from hello-app in its kubernetes-engine-samples."""

load("_common.star", "log")

def server(version):
    def main(process):
        def answer(request):
            log(process, "Serving request: " + request.path)
            return "Hello, world!\nVersion: %s.0\nHostname: %s\n" % (version, process.hostname)

        port = process.getenv("PORT") or "8080"
        log(process, "Server listening on port " + port)
        process.listen(int(port), answer)

    return main

for version in ["1.0", "2.0"]:
    for repository in ["gcr.io/google-samples", "*/google-samples/containers/gke"]:
        image(
            "%s/hello-app:%s" % (repository, version),
            like = "scratch",
            user = 65532,
            env = {"PORT": "8080"},
            command = ["/hello-app"],
            main = server(version),
        )
