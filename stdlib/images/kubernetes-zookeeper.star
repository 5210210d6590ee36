"""The ensemble of kubernetes.io's ZooKeeper tutorial, from kow3ns/kubernetes-zookeeper.

There is no leader: a server that reaches a majority takes the newest data among them, and gives each the result.
The real image starts as root, with folders that belong to zookeeper. This one starts as zookeeper.
"""

load("_common.star", "flags", "tools")

CONF = "/opt/zookeeper/conf"
SETTINGS = [  # flag, name in zoo.cfg, default
    ("client_port", "clientPort", "2181"),
    ("data_dir", "dataDir", "/var/lib/zookeeper/data"),
    ("data_log_dir", "dataLogDir", "/var/lib/zookeeper/log"),
    ("tick_time", "tickTime", "2000"),
    ("init_limit", "initLimit", "10"),
    ("sync_limit", "syncLimit", "5"),
    ("max_client_cnxns", "maxClientCnxns", "60"),
    ("min_session_timeout", "minSessionTimeout", "4000"),
    ("max_session_timeout", "maxSessionTimeout", "40000"),
    ("snap_retain_count", "autopurge.snapRetainCount", "3"),
    ("purge_interval", "autopurge.purgeInterval", "0"),
]
LOGGING = """zookeeper.root.logger=CONSOLE
zookeeper.console.threshold=INFO
log4j.rootLogger=${zookeeper.root.logger}
log4j.appender.CONSOLE=org.apache.log4j.ConsoleAppender
"""

def start(process):
    given = flags(process.args)
    name, _, ordinal = process.hostname.rpartition("-")
    if not ordinal.isdigit():
        print("Failed to parse name and ordinal of Pod")
        return 1
    config = {key: given.get(flag, default) for flag, key, default in SETTINGS}
    domain = process.run(["hostname", "-d"])[1].strip()
    servers = int(given.get("servers", "1"))
    for i in range(servers if servers > 1 else 0):
        ports = given.get("server_port", "2888") + ":" + given.get("election_port", "3888")
        config["server.%d" % (i + 1)] = "%s-%d.%s:%s" % (name, i, domain, ports)
    if process.run(["mkdir", "-p", config["dataDir"], config["dataLogDir"]])[0] != 0:
        return 1
    process.write_file(config["dataDir"] + "/myid", "%d\n" % (int(ordinal) + 1))
    process.write_file(CONF + "/zoo.cfg", "".join(["%s=%s\n" % setting for setting in config.items()]))
    process.run(["java", "org.apache.zookeeper.server.quorum.QuorumPeerMain", CONF + "/zoo.cfg"])
    return 143  # it ends only when it is killed

def server(process):
    config = dict([line.split("=", 1) for line in process.read_file(process.args[-1]).splitlines()])
    myid = process.read_file(config["dataDir"] + "/myid").strip()
    addresses = {key: value.split(":") for key, value in config.items() if key.startswith("server.")}
    own = addresses.pop("server." + myid, None)
    file = config["dataDir"] + "/starkube.json"

    def exchange(text):
        """Keeps another server's data if that is newer, and returns this one's."""
        data, offered = json.decode(process.read_file(file) or '{"zxid": 0, "nodes": {}}'), json.decode(text, None)
        if offered and offered["zxid"] > data["zxid"]:
            process.write_file(file, text)
            return text
        return json.encode(data)

    def share(text):
        """Returns how many servers, this one included, have agreed on the newest data."""
        replies = [process.send(host, int(port), exchange(text)) for host, port, _ in addresses.values()]
        return 1 + len([exchange(reply) for reply in replies if reply])

    def answer(text):
        if text.strip() == "ruok":
            stamp = time.now().format("2006-01-02 15:04:05,000")
            process.write("%s [myid:%s] - INFO  Processing ruok command\n" % (stamp, myid), stderr = True)
            return "imok"
        words = json.decode(text, None)
        if not words or 2 * share("") <= len(addresses) + 1:
            return None
        data = json.decode(exchange(""))
        reply, changed = execute(data["nodes"], *words)
        if changed:
            share(json.encode(dict(data, zxid = data["zxid"] + 1)))
        return reply

    process.listen(int(config["clientPort"]), answer, raw = True)
    if own:
        process.listen(int(own[1]), exchange, raw = True)
        process.listen(int(own[2]))

def execute(nodes, verb, path, value = ""):
    """Returns what zkCli.sh prints, and whether the nodes have changed."""
    if verb == "create" and path in nodes:
        return "Node already exists: " + path, False
    if verb != "create" and path not in nodes:
        return "Node does not exist: " + path, False
    if verb == "get":
        return "%s\ndataLength = %d" % (nodes[path], len(nodes[path])), False
    nodes[path] = value
    return "Created " + path if verb == "create" else "dataLength = %d" % len(value), True

def client(process):
    words = process.args[1:]
    if len(words) not in (2, 3) or words[0] not in ("create", "get", "set"):
        process.write("zkCli.sh: starkube simulates only create, get and set\n", stderr = True)
        return 1
    reply = process.send("127.0.0.1", 2181, json.encode(words))
    if reply == None:
        process.write("KeeperErrorCode = ConnectionLoss for %s\n" % words[1], stderr = True)
        return 1
    print("\nWATCHER::\n\nWatchedEvent state:SyncConnected type:None path:null\n" + reply)
    return 0

for registry in ["registry.k8s.io", "k8s.gcr.io", "gcr.io/google_containers"]:
    image(
        registry + "/kubernetes-zookeeper",
        like = "ubuntu",
        user = "zookeeper:1000",
        env = {"PATH": "/usr/local/bin:/usr/bin:/bin:/opt/zookeeper/bin"},
        writes = [CONF, "/opt/zookeeper/bin", "/var/lib/zookeeper"],
        files = {
            "/etc/group": "root:x:0:\nzookeeper:x:1000:\n",
            "/opt/zookeeper/bin/zookeeper-ready": '#!/bin/sh\n[ "$(echo ruok | nc 127.0.0.1 "$1")" = imok ]\n',
            "/usr/etc/zookeeper/log4j.properties": LOGGING,
        },
        programs = dict(tools("nc"), java = server, **{"start-zookeeper": start, "zkCli.sh": client}),
    )
