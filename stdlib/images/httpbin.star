"""The server that describes a request and answers with any status. Its other paths are assumed."""

load("_common.star", "as_json")

def answer(process, request):
    _, route, argument = (request.path.split("/") + [""])[:3]
    headers = dict(request.headers, Host = request.host)
    origin = request.headers.get("X-Forwarded-For", request.client)
    described = {"args": request.query, "headers": headers, "origin": origin, "url": request.url}
    parts = {"ip": {"origin": origin}, "headers": {"headers": headers}, "user-agent": {"user-agent": headers.get("User-Agent")}}
    if route in parts:
        return as_json(parts[route])
    if route == "status" and argument.isdigit() and int(argument) in range(200, 600):
        return int(argument)
    if route in ("get", "post", "put", "patch", "delete") and request.method.replace("HEAD", "GET") != route.upper():
        return 405
    if route == "get":
        return as_json(described)
    if route == "delay" and argument.isdigit():
        process.sleep("%ds" % min(int(argument), 10))
    elif route == "anything":
        described["method"] = request.method
    elif route not in ("post", "put", "patch", "delete"):
        return None
    form = {}
    if headers.get("Content-Type") == "application/x-www-form-urlencoded":
        form = {pair.partition("=")[0]: pair.partition("=")[2] for pair in request.body.split("&") if pair}
    data = "" if form else request.body
    return as_json(dict(described, data = data, files = {}, form = form, json = json.decode(data, None)))

def main(process):
    if len(process.args) > 1 and not any(["gunicorn" in arg for arg in process.args]):
        process.exec(process.args[1:] if process.args[0] == "/entrypoint" else None)
        return

    # gunicorn's address, which a pod's own command may change
    ports = [arg.split(":")[-1] for arg in process.args if arg.split(":")[-1].isdigit() and ":" in arg]
    process.listen(int(ports[0]) if ports else 80, lambda request: answer(process, request))

for name in ["kennethreitz", "kong"]:
    image("*/%s/httpbin" % name, user = 0, main = main)
