"""The ring of kubernetes.io's Cassandra tutorial. Nodes find each other through their seeds, and hold no data."""

load("_common.star", "pod_address")

GOSSIP, JMX = 7000, 7199
HEADING = """Datacenter: %s
%s
Status=Up/Down
|/ State=Normal/Leaving/Joining/Moving
--  Address      Load  Tokens  Owns (effective)  Host ID                               Rack
"""

def main(process):
    own = process.getenv("POD_IP") or pod_address(process)
    ring = {process.hostname: {"address": own, "rack": process.getenv("CASSANDRA_RACK") or "rack1"}}

    def gossip(text):
        for name, node in json.decode(text, {}).items():
            ring[name] = node
        return json.encode(ring)

    def meet(host):
        """Introduces this node to another, and learns of those that it knows."""
        reply = process.send(host, GOSSIP, json.encode({process.hostname: ring[process.hostname]}))
        for name, node in json.decode(reply or "{}", {}).items():
            if name != process.hostname:
                ring[name] = node
        return reply != None

    def meet_seeds():
        for seed in process.getenv("CASSANDRA_SEEDS", "").split(","):
            if seed and not seed.startswith(process.hostname + "."):
                meet(seed)

    def status(_text):
        meet_seeds()
        name = process.getenv("CASSANDRA_DC") or "datacenter1"
        text = HEADING % (name, "=" * len("Datacenter: " + name))
        for host, node in sorted(ring.items()):
            state = "UN" if host == process.hostname or meet(node["address"]) else "DN"
            host_id = "%x-0000-4000-8000-000000000000" % (hash(host) & 0xffffffff | 0x10000000)
            text += "%s  %s?     32      ?                 %s  %s\n" % (state, (node["address"] + " " * 13)[:13], host_id, node["rack"])
        return text

    print("Starting Cassandra on " + own)
    process.listen(GOSSIP, gossip, raw = True)
    process.listen(JMX, status, raw = True)
    process.listen(9042)
    meet_seeds()

def nodetool(process):
    if process.args[1:] not in (["status"], ["drain"]):
        return process.exec()
    status = process.send("127.0.0.1", JMX, "status")
    if status == None:
        process.write("nodetool: Failed to connect to '127.0.0.1:7199' - ConnectException: 'Connection refused'.\n", stderr = True)
        return 1
    process.write(status if process.args[1] == "status" else "")
    return 0

image(
    "gcr.io/google-samples/cassandra",
    user = 0,
    files = {"/ready-probe.sh": '#!/bin/bash\nnodetool status | grep -q "^UN  $POD_IP"\n'},
    main = main,
    programs = {"nodetool": nodetool},
)
