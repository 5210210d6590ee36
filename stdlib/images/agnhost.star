"""Kubernetes' test image, from test/images/agnhost in its repository. Its other subcommands are assumed."""

load("_common.star", "flags", "log", "remote_address", "serve_hostname", "tools")

def netexec(process):
    given = flags(process.args)

    def answer(request):
        query = request.query
        if request.path == "/echo":
            log(process, "GET /echo?msg=%s&code=%s" % (query.get("msg", ""), query.get("code", "")))
            return int(query.get("code") or 200), query.get("msg", "")
        if request.path in ("/exit", "/shutdown"):
            log(process, "GET " + request.target)
            process.exit(int(query.get("code") or 0))
        if request.path == "/redirect":
            return int(query.get("code") or 302), "", {"Location": query.get("location", "")}
        if request.path in ("/dial", "/shell", "/upload"):
            return 501, "starkube does not simulate %s\n" % request.path
        pages = {"/hostname": process.hostname, "/hostName": process.hostname, "/clientip": remote_address(request), "/healthz": ""}
        log(process, "GET " + (request.path if request.path in pages else "/"))
        return pages.get(request.path, "NOW: %s" % time.now())

    port = int(given.get("http-port", "8080"))
    process.listen(port, answer)
    log(process, "Started HTTP server on port %d" % port)
    if given.get("udp-port") != "-1":
        log(process, "Started UDP server on port %s" % given.get("udp-port", "8081"))

def liveness(process):
    started = time.now()

    def answer(request):
        age = time.now() - started
        if request.path == "/started":
            return str(age)
        if request.path != "/healthz":
            return 404, "404 page not found\n"
        return (500, "error: %s" % age.seconds) if age.seconds > 10 else "ok"

    process.listen(8080, answer)

def pause(process):
    print("Paused")
    process.idle()

def main(process):
    commands = {"netexec": netexec, "liveness": liveness, "serve-hostname": serve_hostname, "pause": pause}
    if len(process.args) > 1 and process.args[1] in commands:
        return commands[process.args[1]](process)
    return process.exec()

image(
    "*/e2e-test-images/agnhost",
    like = "alpine",
    entrypoint = ["/agnhost"],
    command = ["pause"],
    main = main,
    programs = tools("/bin/bash curl dig iperf ss"),
)
