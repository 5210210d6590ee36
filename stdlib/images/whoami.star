"""Traefik's server that describes itself and the request."""

load("_common.star", "flags", "log", "pod_address", "remote_address")

def main(process):
    given = flags(process.args)
    port = given.get("port") or process.getenv("WHOAMI_PORT_NUMBER") or "80"
    name = given.get("name") or process.getenv("WHOAMI_NAME")
    addresses = ["127.0.0.1", pod_address(process)]
    health = {"status": 200}

    def answer(request):
        if request.path == "/health" and request.method == "POST":
            health["status"] = int(request.body.strip())
            return 200
        if request.path == "/health":
            return health["status"]
        if request.path == "/bench":
            return "1"
        if request.path == "/api":
            headers = {key: [value] for key, value in request.headers.items()}
            data = dict(hostname = process.hostname, ip = addresses, headers = headers, url = request.target)
            data.update(host = request.host, method = request.method, remoteAddr = remote_address(request))
            return 200, json.encode(data) + "\n", {"Content-Type": "application/json"}
        if "wait" in request.query:
            process.sleep(request.query["wait"])
        lines = ["Name: " + name] if name else []
        lines += ["Hostname: " + process.hostname] + ["IP: " + ip for ip in addresses] + ["RemoteAddr: " + remote_address(request)]
        head = ["%s %s HTTP/1.1" % (request.method, request.target), "Host: " + request.host]
        head += ["%s: %s" % header for header in request.headers.items()]
        return "\n".join(lines + ["\r\n".join(head + ["", request.body])])

    log(process, "Starting up on port " + port)
    process.listen(int(port), answer)

for name in ["traefik", "containous"]:
    image("*/%s/whoami" % name, like = "scratch", entrypoint = ["/whoami"], main = main)
