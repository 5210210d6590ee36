"""Gateway API's server that describes the request and its own pod. Its gRPC, TCP and UDP modes are assumed."""

load("_common.star", "remote_address")

def main(process):
    if [mode for mode in ["GRPC", "TCP", "UDP"] if process.getenv(mode + "_ECHO_SERVER")]:
        return process.exec()
    port = process.getenv("HTTP_PORT") or "3000"

    def answer(request):
        if request.path == "/health":
            return "OK"
        if request.path.startswith("/status/"):
            code = request.target.removeprefix("/status/")
            return int(code) if len(code) == 3 and code.isdigit() else 400
        print("Echoing back request made to %s to client (%s)" % (request.target, remote_address(request)))
        if request.query.get("delay"):
            process.sleep(request.query["delay"])
        headers = {"Content-Type": "application/json", "X-Content-Type-Options": "nosniff"}
        for pair in request.headers.get("X-Echo-Set-Header", "").split(","):
            name, _, value = pair.strip().partition(":")
            if name:
                headers[name] = headers[name] + "," + value.strip() if name in headers else value
        fields = [
            ("path", request.target),
            ("host", request.host),
            ("method", request.method),
            ("proto", "HTTP/1.1"),
            ("headers", {name: [value] for name, value in request.headers.items()}),
            ("httpPort", port),
            ("namespace", process.getenv("NAMESPACE", "")),
            ("ingress", process.getenv("INGRESS_NAME", "")),
            ("service", process.getenv("SERVICE_NAME", "")),
            ("pod", process.getenv("POD_NAME", "")),
        ]

        # json.encode would sort the fields.
        text = "{%s}" % ",".join(['"%s":%s' % (name, json.encode(value)) for name, value in fields])
        return 200, json.indent(text, indent = " "), headers

    print("Starting server, listening on port %s (http)" % port)
    process.listen(int(port), answer)
    process.listen(int(process.getenv("H2C_PORT") or "3001"), lambda request: (400, "Expected h2c request"))
    if process.getenv("TLS_SERVER_CERT") and process.getenv("TLS_SERVER_PRIVKEY"):
        process.listen(int(process.getenv("HTTPS_PORT") or "8443"), answer)

for registry in ["*/gateway-api", "*/k8s-staging-gateway-api"]:
    image(registry + "/echo-basic", like = "scratch", user = 65532, entrypoint = ["/echo-basic"], main = main)
