"""The Node.js server of kubernetes.io's "Learn Kubernetes Basics", which relies on v10 not existing."""

load("_common.star", "tools")

def server(version):
    def main(process):
        started = time.now()
        stamp = "2006-01-02T15:04:05.000Z"

        def answer(_request):
            count["requests"] += 1
            print("Running On: %s | Total Requests: %d | App Uptime: %s seconds | Log Time: %s" % (
                process.hostname,
                count["requests"],
                (time.now() - started).seconds,
                time.now().format(stamp),
            ))
            return "Hello Kubernetes bootcamp! | Running on: %s | v=%d\n" % (process.hostname, version)

        count = {"requests": 0}
        process.listen(8080, answer)
        print("Kubernetes Bootcamp App Started At: %s | Running On:  %s \n" % (started.format(stamp), process.hostname))

    return main

for repository in ["gcr.io/google-samples/kubernetes-bootcamp", "jocatalin/kubernetes-bootcamp"]:
    image(repository + ":v10", missing = True)
    for version in [1, 2]:
        image(
            "%s:v%d" % (repository, version),
            like = "debian",
            command = ["node", "server.js"],
            env = {"NPM_CONFIG_LOGLEVEL": "info", "NODE_VERSION": "6.3.1"},
            files = {"/server.js": "// starkube simulates this server, which listens on port 8080.\n"},
            main = server(version),
            programs = tools("curl wget"),
        )
