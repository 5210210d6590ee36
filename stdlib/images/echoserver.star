"""The nginx that repeats a request, from test/images/echoserver in Kubernetes' repository. 1.4 has an older page."""

def fields(request, method, no_query):
    headers = dict(request.headers, Host = request.host)
    return [
        "client_address=" + request.client,
        "%s=%s" % (method, request.method),
        "real path=" + request.target,
        "query=" + (request.target.partition("?")[2] or no_query),
        "request_version=1.1",
    ], sorted(["%s=%s" % (name.lower(), value) for name, value in headers.items()])

def uri(request):
    return "request_uri=http://%s:8080%s" % (request.host.split(":")[0], request.target)

def old_page(_process, request):
    values, headers = fields(request, "command", "nil")
    server = ["", "SERVER VALUES:", "server_version=nginx: 1.10.0 - lua: 10001", "", "HEADERS RECEIVED:"]
    body = request.body or "-no body in request-"
    return "\n".join(["CLIENT VALUES:"] + values + [uri(request)] + server + headers + ["BODY:", body])

def page(process, request):
    values, headers = fields(request, "method", "")
    pod = ["-no pod information available-"]
    if process.getenv("POD_NAME") != None:
        names = {"node name": "NODE_NAME", "pod name": "POD_NAME", "pod namespace": "POD_NAMESPACE", "pod IP": "POD_IP"}
        pod = ["%s:\t%s" % (label, process.getenv(name, "N/A")) for label, name in names.items()]
    sections = {
        "Pod Information": pod,
        "Server values": ["server_version=nginx: 1.13.3 - lua: 10008"],
        "Request Information": values + ["request_scheme=http", uri(request)],
        "Request Headers": headers,
    }
    text = "".join(["%s:\n\t%s\n\n" % (title, "\n\t".join(lines)) for title, lines in sections.items()])
    return "\n\nHostname: %s\n\n%sRequest Body:\n%s\n\n" % (process.hostname, text, request.body or "\t-no body in request-")

def server(render, ports):
    def main(process):
        for port in ports:
            process.listen(port, lambda request: render(process, request))

    return main

for name in ["registry.k8s.io", "k8s.gcr.io", "gcr.io/google_containers", "*/e2e-test-images"]:
    image(name + "/echoserver", user = 0, main = server(page, [8080, 8443]))
    image(name + "/echoserver:1.4", user = 0, main = server(old_page, [8080]))
