"""HashiCorp's server of one text."""

load("_common.star", "flags", "log")

def main(process):
    given = flags(process.args)
    text = given.get("text") or process.getenv("ECHO_TEXT")
    if not text:
        process.write("Missing -text option or ECHO_TEXT env var!\n", stderr = True)
        return 127
    listen = given.get("listen", ":5678")
    process.listen(int(listen.split(":")[-1]), lambda request: '{"status":"ok"}\n' if request.path == "/health" else text + "\n")
    log(process, "[INFO] server is listening on " + listen)
    return 0

image("*/hashicorp/http-echo", env = {"ECHO_TEXT": "hello-world"}, entrypoint = ["/http-echo"], main = main)
