"""Stefan Prodan's demo server, and the checks of its podcli. Its other paths are assumed."""

load("_common.star", "accepts", "as_json", "flags", "tag")

def main(process):
    given = flags(process.args)

    def setting(name, default = ""):
        return given.get(name) or process.getenv("PODINFO_" + name.upper().replace("-", "_")) or default

    version = tag(process)
    is_up = {"/healthz": setting("unhealthy") != "true", "/readyz": setting("unready") != "true"}
    info = {
        "hostname": process.hostname,
        "version": version,
        "color": setting("ui-color", "#34577c"),
        "message": setting("ui-message", "greetings from podinfo v" + version),
    }

    def answer(request):
        path = request.path.removeprefix(setting("prefix").rstrip("/")) or "/"
        route, _, argument = path.rpartition("/")
        if path in ("/", "/api/info"):
            return as_json(info)
        if path == "/version":
            return as_json({"version": version})
        if path == "/env":
            return as_json(["%s=%s" % variable for variable in process.env.items()])
        if path in is_up:
            return as_json({"status": "OK"}) if is_up[path] else 503
        if path in ("/readyz/enable", "/readyz/disable") and request.method == "POST":
            is_up["/readyz"] = argument == "enable"
            return 202
        if route == "/status" and argument.isdigit() and int(argument) in range(200, 600):
            return as_json({"status": int(argument)}, int(argument))
        if route == "/delay" and argument.isdigit():
            process.sleep(argument + "s")
            return as_json({"delay": int(argument)})
        if path == "/panic":
            process.exit(255)
        return None

    for name, default in [("port", "9898"), ("secure-port", "0"), ("port-metrics", "0"), ("grpc-port", "0")]:
        # A Service named podinfo sets PODINFO_PORT to a URL.
        port = setting(name) if setting(name).isdigit() else default
        if port != "0":
            process.listen(int(port), answer)
    process.use(cpu = setting("stress-cpu", "0"), memory = setting("stress-memory", "0") + "Mi")
    process.write(json.encode({"level": "info", "msg": "Starting podinfo", "version": version}) + "\n", stderr = True)

def podcli(process):
    if process.args[1:3] == ["check", "http"] and len(process.args) == 4:
        address = process.args[3]
        return 0 if process.fetch(address if "://" in address else "http://" + address).status in range(200, 400) else 1
    if process.args[1:3] == ["check", "tcp"] and len(process.args) == 4:
        host, _, port = process.args[3].partition(":")
        return 0 if accepts(process, host, port) else 1
    return process.exec()

image("*/stefanprodan/podinfo", user = "app", workdir = "/home/app", command = ["./podinfo"], main = main, programs = {"podcli": podcli})
