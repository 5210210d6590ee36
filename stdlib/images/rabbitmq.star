"""The official image, with queues on the default exchange for the programs of amqp-tools. Its own tools are assumed."""

load("_common.star", "official", "tag")

DEFAULTS = "/etc/rabbitmq/conf.d/10-defaults.conf"
QUEUES = "/var/lib/rabbitmq/starkube.json"

def serve(process):
    for name in ["DEFAULT_PASS_FILE", "DEFAULT_USER_FILE", "SSL_CACERTFILE", "SSL_CERTFILE", "SSL_KEYFILE", "VM_MEMORY_HIGH_WATERMARK"]:
        if process.getenv("RABBITMQ_" + name):
            process.write("error: RABBITMQ_%s is set but deprecated\n" % name, stderr = True)
            return 1
    if process.run(["find", "/etc/rabbitmq", "-type", "f"])[1].split() != [DEFAULTS]:
        return process.exec()  # a configuration may change its ports and its users
    account = [process.getenv("RABBITMQ_DEFAULT_" + name, "guest") for name in ("USER", "PASS")]
    queues = json.decode(process.read_file(QUEUES) or "{}")

    def answer(text):
        request = json.decode(text, None)
        if type(request) != "dict":
            return "AMQP\0\0\t\1"  # the version that it speaks
        if [request["user"], request["password"]] != account:
            return json.encode({"error": "logging in to AMQP server: ACCESS_REFUSED - Login was refused"})
        name, reply = request["queue"], {}
        if request["verb"] == "declare":
            queues.setdefault(name, [])
        elif request["verb"] == "publish":
            queues.get(name, []).append(request["body"])  # without a queue, the message is dropped
        elif name not in queues:
            reply = {"error": "basic.consume: server channel error 404, message: NOT_FOUND - no queue '%s' in vhost '/'" % name}
        elif queues[name]:
            reply = {"body": queues[name].pop(0)}
        process.run(["sh", "-c", "test ! -w /var/lib/rabbitmq || cat >" + QUEUES], json.encode(queues))
        return json.encode(reply)

    process.listen(int(process.getenv("RABBITMQ_NODE_PORT", "5672")), answer, raw = True)
    for port in [4369, 15692, 25672] + ([15672] if "management" in tag(process) else []):
        process.listen(port, lambda request: None)
    print("Server startup complete")
    return 0

image(
    "*/library/rabbitmq",
    user = 0,
    files = {DEFAULTS: "loopback_users.guest = false\n", QUEUES: "{}"},
    main = official(["rabbitmq-server"], serve),
)
