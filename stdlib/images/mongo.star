"""The official image, after its docker-entrypoint.sh. Its shell knows ping; any other query is assumed."""

load("_common.star", "accepts", "flags", "official")

OVER_HTTP = "It looks like you are trying to access MongoDB over HTTP on the native driver port.\n"

def serve(process):
    def is_set(name):
        return bool(process.getenv("MONGO_INITDB_ROOT_" + name) or process.getenv("MONGO_INITDB_ROOT_%s_FILE" % name))

    if is_set("USERNAME") != is_set("PASSWORD"):
        process.write("error: missing 'MONGO_INITDB_ROOT_USERNAME' or 'MONGO_INITDB_ROOT_PASSWORD'\n", stderr = True)
        process.write("       both must be specified for a user to be created\n", stderr = True)
        return 1
    given = flags(process.args)
    if "config" in given or "f" in given:
        return process.exec()
    port = int(given.get("port", "27017"))
    process.listen(port, lambda request: OVER_HTTP)
    print(json.encode({"s": "I", "c": "NETWORK", "msg": "Waiting for connections", "attr": {"port": port}}))
    return 0

def shell(process):
    given = flags(process.args)
    query = given.get("eval", "").replace(" ", "").replace('"', "'")
    is_ping = query in ["db.%s(%s)" % (call, ping) for call in ("adminCommand", "runCommand") for ping in ("'ping'", "{ping:1}")]
    host, _, port = given.get("host", "127.0.0.1").partition(":")
    if not is_ping or "/" in host or any(["://" in arg for arg in process.args]):
        return process.exec()
    port = port or given.get("port", "27017")
    if not accepts(process, host, port):
        process.write("MongoNetworkError: cannot connect to %s:%s\n" % (host, port), stderr = True)
        return 1
    print("{ ok: 1 }")
    return 0

image("*/library/mongo", user = 0, main = official(["mongod"], serve), programs = {"mongosh": shell})
