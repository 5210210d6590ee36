"""The official image. It knows set, get, delete and version, and nothing expires."""

load("_common.star", "flags", "official")

def serve(process):
    given = flags(" ".join(process.args).split())
    port = given.get("p") or given.get("port") or "11211"
    if not port.isdigit() or any([name.startswith("p") and name[1:].isdigit() or name in ("l", "listen") for name in given]):
        return process.exec()
    items = {}

    def answer(text):
        lines, reply = text.replace("\r", "").splitlines()[::-1], []
        while lines:
            words = lines.pop().split() or ["quit"]
            if words[0] == "set" and len(words) >= 5 and lines:
                items[words[1]] = (words[2], lines.pop())
                reply.append("STORED")
            elif words[0] == "get":
                for key in [key for key in words[1:] if key in items]:
                    reply += ["VALUE %s %s %d" % (key, items[key][0], len(items[key][1])), items[key][1]]
                reply.append("END")
            elif words[0] == "delete" and len(words) > 1:
                reply.append("DELETED" if items.pop(words[1], None) else "NOT_FOUND")
            elif words[0] == "version":
                reply.append("VERSION 1.6")
            elif words[0] == "stats":
                reply += ["STAT pid 1", "STAT version 1.6", "STAT curr_items %d" % len(items), "END"]
            elif words[0] != "quit":
                reply.append("SERVER_ERROR starkube does not simulate " + words[0])
        return "".join([line + "\r\n" for line in reply])

    return process.listen(int(port), answer, raw = True)

image(
    "*/library/memcached",
    user = "memcache",
    files = {"/etc/passwd": "root:x:0:0:root:/root:/bin/bash\nmemcache:x:11211:11211::/home/memcache:/bin/sh\n"},
    main = official(["memcached"], serve),
)
