"""The autoscaler that sizes a workload, usually DNS, by the cluster's nodes and cores. Its ladder mode is assumed."""

load("_common.star", "flags")

def replicas(nodes, linear):
    nodes = [node for node in nodes if linear.get("includeUnschedulableNodes") or not node["spec"].get("unschedulable")]
    cpus = [node["status"]["allocatable"]["cpu"] for node in nodes]
    cores = 0
    for cpu in cpus:
        cores += int(cpu[:-1]) / 1000 if cpu.endswith("m") else float(cpu)
    wanted = [2 if linear.get("preventSinglePointFailure") and len(nodes) > 1 else 1]
    for count, name in [(cores, "coresPerReplica"), (len(nodes), "nodesPerReplica")]:
        if linear.get(name):
            wanted.append(int(math.ceil(count / linear[name])))
    return max(min(max(wanted), linear.get("max") or max(wanted)), linear.get("min", 1))

def main(process):
    given = flags(process.args)
    defaults = json.decode(given.get("default-params", "{}"))
    if "linear" not in defaults or "," in given.get("target", ",") or "nodelabels" in given:
        return process.exec()
    kind, _, name = given["target"].lower().partition("/")
    namespace = given.get("namespace") or process.getenv("MY_POD_NAMESPACE", "")
    configmaps = "/api/v1/namespaces/%s/configmaps" % namespace
    scale = "/apis/apps/v1/namespaces/%s/%ss/%s/scale" % (namespace, kind, name)

    def call(path, method = "GET", body = None):
        headers = {"Content-Type": "application/json"}
        response = process.fetch("https://kubernetes.default.svc" + path, method, headers, json.encode(body) if body else "")
        if response.status not in (200, 201):
            process.write("%s %s: %s\n" % (method, path, response.body.strip()), stderr = True)
            return None
        return json.decode(response.body)

    first = {"metadata": {"name": given["configmap"]}, "data": {"linear": json.encode(defaults["linear"])}}
    while True:
        configmap = call(configmaps + "/" + given["configmap"]) or call(configmaps, "POST", first)
        linear = json.decode(configmap.get("data", {}).get("linear", ""), None) if configmap else None
        nodes, current = call("/api/v1/nodes"), call(scale)
        if linear and nodes and current and current["spec"].get("replicas") != replicas(nodes["items"], linear):
            current["spec"]["replicas"] = replicas(nodes["items"], linear)
            call(scale, "PUT", current)
        process.sleep(given.get("poll-period-seconds", "10") + "s")

image("*/cpa/cluster-proportional-autoscaler", user = "65535:65535", main = main)
