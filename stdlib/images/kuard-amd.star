"""The demo server of "Kubernetes: Up and Running", whose probes can be told to fail. Its page and other tools are assumed."""

load("_common.star", "as_json", "flags", "log", "remote_address")

def main(process):
    given = flags(process.args)
    if "keygen-enable" in given:
        return process.exec()
    fail_next = {"/healthy": int(given.get("liveness-fail-next", "0")), "/ready": int(given.get("readiness-fail-next", "0"))}

    def answer(request):
        log(process, "%s %s %s" % (remote_address(request), request.method, request.target))
        probe = request.path.removesuffix("/api")
        if request.path == "/env/api":
            return as_json({"commandLine": process.args, "env": process.env})
        if probe not in fail_next:
            return None
        if probe != request.path:
            if request.method == "PUT":
                fail_next[probe] = json.decode(request.body).get("failNext", 0)
            return as_json({"probePath": probe, "failNext": fail_next[probe]})
        if fail_next[probe] > 0:
            fail_next[probe] -= 1
            return 500, "fail, %d left" % fail_next[probe]
        return (500, "fail, permanent") if fail_next[probe] else "ok"

    address = given.get("address", ":8080")
    process.listen(int(address.split(":")[-1]), answer)
    log(process, "Serving on HTTP on " + address)
    return 0

image("gcr.io/kuar-demo/kuard-amd*", like = "alpine", user = "nobody", command = ["/kuard"], main = main)
