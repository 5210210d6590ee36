"""Kubernetes' test image, from test/images/agnhost in its repository. Its other subcommands are assumed."""

load("_common.star", "flags", "log", "remote_address", "serve_hostname", "tools")

PASSWD = "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/:/sbin/nologin\nuser-defined-in-image:x:1000:1000::/:/bin/sh\n"
GROUP = "root:x:0:\nnobody:x:65534:\nuser-defined-in-image:x:1000:\ngroup-defined-in-image:x:50000:user-defined-in-image\n"

def dial(process, query):
    if not query.get("request"):
        return 400, "request parameter not specified.\n"
    result = {}
    for _ in range(int(query.get("tries") or 1)):
        response = process.fetch("http://%s:%s/%s" % (query.get("host"), query.get("port"), query["request"]))
        result.setdefault("responses" if response.status else "errors", []).append(response.body)
    return 200 if response.status else 417, json.encode(result)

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
        if request.path == "/shell":
            status, output = process.run(["sh", "-c", "exec 2>&1; " + (query.get("shellCommand") or query.get("cmd", ""))])
            result = {"output": output, "error": "exit status %d" % status if status else ""}
            return 417 if status else 200, json.encode({key: text for key, text in result.items() if text})
        if request.path == "/dial" and query.get("protocol", "http") == "http":
            return dial(process, query)
        if request.path in ("/dial", "/upload"):
            return 501, "starkube does not simulate %s\n" % request.target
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

def connect(process):
    """Names the kind of failure as the real one does, from nc's words for it."""
    host, _, port = [arg for arg in process.args[2:] if ":" in arg][0].rpartition(":")
    seconds = int(time.parse_duration(flags(process.args).get("timeout", "0s")).seconds)
    status, output = process.run(["sh", "-c", 'nc -zv -w "$0" "$1" "$2" 2>&1', str(seconds), host, port])
    if status:
        kinds = [kind for kind, words in [("DNS", "bad address"), ("TIMEOUT", "timed out"), ("REFUSED", "refused")] if words in output]
        process.write((kinds[0] if kinds else "OTHER: " + output.strip()) + "\n", stderr = True)
    return status

def resolver(keyword):
    def show(process):
        lines = [line.split() for line in process.read_file("/etc/resolv.conf").splitlines()]
        process.write(",".join([word for words in lines if words[:1] == [keyword] for word in words[1:]]))

    return show

def porter(process):
    for name, text in process.env.items():
        if name.startswith(("SERVE_PORT_", "SERVE_TLS_PORT_")):
            process.listen(int(name.split("_")[-1]), lambda request, text = text: text)
    process.idle()

COMMANDS = {
    "connect": connect,
    "dns-server-list": resolver("nameserver"),
    "dns-suffix": resolver("search"),
    "entrypoint-tester": lambda process: print("[%s]" % " ".join(process.args)),
    "etc-hosts": lambda process: process.write(process.read_file("/etc/hosts")),
    "fake-gitserver": lambda process: process.listen(8000, lambda request: "I am a fake git server"),
    "liveness": liveness,
    "netexec": netexec,
    "pause": pause,
    "porter": porter,
    "serve-hostname": serve_hostname,
}

def main(process):
    if len(process.args) > 1 and process.args[1] in COMMANDS:
        return COMMANDS[process.args[1]](process)
    return process.exec()

image(
    "*/e2e-test-images/agnhost",
    like = "alpine",
    entrypoint = ["/agnhost"],
    command = ["pause"],
    files = {"/etc/passwd": PASSWD, "/etc/group": GROUP},
    main = main,
    programs = tools("/bin/bash curl dig host iperf ss"),
)
