"""The PHP front end of kubernetes.io's guestbook, which writes to Redis' leader and reads from its followers."""

PAGE = "<html><head><title>Guestbook</title></head><body><h2>Guestbook</h2></body></html>\n"

def main(process):
    def redis(role, command):
        host = "redis-" + role
        if process.getenv("GET_HOSTS_FROM") == "env":
            host = process.getenv("REDIS_%s_SERVICE_HOST" % role.upper(), "")
        return process.send(host, 6379, json.encode(command))

    def answer(request):
        if request.path != "/guestbook.php":
            return PAGE if request.path in ("/", "/index.html") else 404
        if request.query.get("cmd") == "set":
            reply = redis("leader", ["SET", "guestbook", request.query.get("value", "")])
            body = '{"message": "Updated"}'
        else:
            reply = redis("follower", ["GET", "guestbook"])
            body = '{"data": "%s"}' % (reply or "").removesuffix("\n")
        if reply == None:
            return 500, "starkube: the guestbook cannot reach Redis\n"
        return 200, body, {"Content-Type": "application/json"}

    process.listen(80, answer)

image("*/gb-frontend:v5", user = 0, workdir = "/var/www/html", main = main)
