# Shapes of work for BenchmarkGrowth, which runs each function that has a default for n at that size and at ten times it.

load("@stdlib//manifests.star", "claim", "configmap", "deployment", "namespace", "pod", "pod_spec", "secret", "service")
load("@stdlib//operator.star", "apply_object", "kind", "operator", "run_operator")

HOST = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
GATEWAY_API = "gateway.networking.k8s.io"
WEB = {"matchLabels": {"app": "web"}}
BY_ONES = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}

def names(n, prefix = "app"):
    return ["%s-%d" % (prefix, i) for i in range(n)]

def cluster_for(pods):
    cluster(workers = 2 + pods // 40)

def manifest(api_version, kind, name, spec, **metadata):
    return {"apiVersion": api_version, "kind": kind, "metadata": dict(metadata, name = name), "spec": spec}

def web(replicas, **extra):
    made = deployment("web", "nginx:1.26", replicas = replicas)
    made["spec"]["template"]["spec"].update(extra)
    return made

def stateful(replicas, **extra):
    return manifest("apps/v1", "StatefulSet", "web", web(replicas)["spec"] | {"serviceName": "web"} | extra)

def job_spec(seconds, cpu = "10m", **extra):
    work = pod_spec("work", "busybox", command = ["sleep", str(seconds)], restart = "Never", requests = {"cpu": cpu})
    return dict(extra, template = {"spec": work})

def slow_to_start(seconds):
    """The part of a pod's spec that has each replica take its own time to start."""
    return {"initContainers": [{"name": "wait", "image": "busybox", "command": ["sh", "-c", "sleep $((RANDOM %% %d))" % seconds]}]}

def slow_to_stop(seconds):
    script = "trap 'sleep $((RANDOM %% %d)); exit' TERM; sleep infinity & wait" % seconds
    return pod_spec("web", "busybox", command = ["sh", "-c", script]) | {"terminationGracePeriodSeconds": seconds + 1}

def budget(name):
    return manifest("policy/v1", "PodDisruptionBudget", name, {"maxUnavailable": 1, "selector": {"matchLabels": {"app": name}}})

def volume(name, storage_class, **extra):
    spec = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/" + name}}
    return manifest("v1", "PersistentVolume", name, spec | {"storageClassName": storage_class} | extra)

def roll(target):
    set_image(target, {"web": "nginx:1.27"})
    rollout_status(target, timeout = "100h")

def expect_running(n):
    settle()
    assert.eq(len(get("pods", field_selector = "status.phase=Running")), n)

def start_client():
    run("client", "busybox", ["sleep", "infinity"])

# Scheduling

def queued_jobs(n = 100):
    apply([manifest("batch/v1", "Job", name, job_spec(20, cpu = "1500m")) for name in names(n)])
    wait("jobs", "Complete", timeout = "100h")

def spread_over_nodes(n = 500):
    cluster_for(n)
    rule = {"topologyKey": HOST, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": WEB, "nodeTaintsPolicy": "Honor"}
    apply(web(n, topologySpreadConstraints = [rule, rule | {"whenUnsatisfiable": "ScheduleAnyway"}]))
    expect_running(n)

def spread_over_zones(n = 50):
    for i, name in enumerate(names(n, "node")):
        add_node(name, labels = {ZONE: "zone-%d" % (i % 3)})
    apply(web(10 * n))
    expect_running(10 * n)

def anti_affinity(n = 150):
    cluster(workers = n)
    rule = {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": HOST, "labelSelector": WEB}]}
    apply(web(2 * n, affinity = {"podAntiAffinity": rule}))
    expect_running(n)

def many_affinities(n = 100):
    cluster_for(3 * n)
    for name in names(n):
        made = deployment(name, "nginx", replicas = 3)
        term = {"topologyKey": HOST, "labelSelector": {"matchLabels": {"app": name}}}
        preferred = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "podAffinityTerm": term}]}
        made["spec"]["template"]["spec"]["affinity"] = {"podAntiAffinity": preferred}
        apply(made)
    expect_running(3 * n)

def pods_that_wait_for_others(n = 60):
    cluster(workers = n // 4)
    for name in names(n):
        made = deployment(name + "-follower", "nginx", replicas = 2)
        term = {"topologyKey": HOST, "labelSelector": {"matchLabels": {"app": name}}}
        made["spec"]["template"]["spec"]["affinity"] = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
        apply(made)
    for name in names(n):
        apply(deployment(name, "nginx"))
    expect_running(3 * n)

def preemption(n = 20):
    cluster(workers = n)
    apply({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "high"}, "value": 10})
    apply(deployment("low", "nginx", replicas = 2 * n, requests = {"cpu": "3"}))
    settle()
    urgent = deployment("web", "nginx", replicas = 2 * n, requests = {"cpu": "3"})
    urgent["spec"]["template"]["spec"]["priorityClassName"] = "high"
    apply(urgent)
    rollout_status("deploy/web")
    assert.eq(len(events(reason = "Preempted")), 2 * n)

def nodes_for_pending_pods(n = 10):
    apply(deployment("web", "nginx", replicas = 30 * n, requests = {"cpu": "100m"}))
    for name in names(n, "node"):
        add_node(name)
    expect_running(30 * n)

def node_failures(n = 50):
    cluster(workers = n)
    apply(web(5 * n))
    settle()
    for node in get("nodes")[1:n // 3]:
        stop_node(node)
    sleep(4 * n + 600)
    wait("deploy/web", lambda d: d.status.readyReplicas == 5 * n)

def preempting_replicas(n = 200):
    cluster(workers = n // 8)
    for i, name in enumerate(names(3)):
        apply({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": i + 1})
        made = deployment(name, "nginx", replicas = n, requests = {"cpu": "1"})
        made["spec"]["template"]["spec"]["priorityClassName"] = name
        apply(made)
        sleep("3m")
    assert.true(get("deploy/app-2").status.readyReplicas > n // 2)

def fill_with_pods_that_stop_slowly(nodes, cpu):
    cluster(workers = nodes)
    apply({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "high"}, "value": 10})
    low = slow_to_stop(nodes)
    low["containers"][0]["resources"] = {"requests": {"cpu": cpu}}
    apply(web(4 * nodes, **low))
    settle()

def preempting_bare_pods(n = 30):
    fill_with_pods_that_stop_slowly(n, cpu = "1800m")
    for name in names(n):
        urgent = pod(name, "nginx", requests = {"cpu": "6"})
        urgent["spec"]["priorityClassName"] = "high"
        apply(urgent)
    wait(["pod/" + name for name in names(n)], "Ready", timeout = "10h")
    assert.eq(len(events(reason = "Preempted")), 3 * n)

def daemonset_that_preempts(n = 40):
    fill_with_pods_that_stop_slowly(n, cpu = "1900m")
    spec = pod_spec("agent", "nginx", requests = {"cpu": "1"}) | {"priorityClassName": "high"}
    labels = {"app": "agent"}
    apply(manifest("apps/v1", "DaemonSet", "agent", {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}}))
    rollout_status("ds/agent", timeout = "10h")
    assert.eq(len(events(reason = "Preempted")), n)

def queue_for_gpus(n = 100):
    cluster(workers = 1 + n // 20)
    gpus = {"example.com/gpu": "4"}
    for node in get("nodes")[1:]:
        status = json.encode({"status": {"capacity": gpus, "allocatable": gpus}})
        kubectl("patch node %s --subresource=status -p '%s'" % (node.metadata.name, status))
    for i, name in enumerate(names(n)):
        spec = job_spec(10 + i % 97, cpu = "%dm" % (10 + i))
        spec["template"]["spec"]["containers"][0]["resources"]["limits"] = {"example.com/gpu": str(1 + i % 3)}
        apply(manifest("batch/v1", "Job", name, spec))
    wait("jobs", "Complete", timeout = "100h")

def stuck_pods_beside_jobs(n = 100):
    cluster(workers = n // 10)
    for name in names(n // 5, "stuck"):
        apply(manifest("v1", "Pod", name, pod_spec("web", "nginx") | {"nodeSelector": {"pool": name}}))
    apply([manifest("batch/v1", "Job", name, job_spec(10 + i)) for i, name in enumerate(names(n))])
    wait("jobs", "Complete", timeout = "100h")

def draining_every_node(n = 40):
    cluster(workers = n)
    rule = {"topologyKey": HOST, "maxSkew": 2, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": WEB, "nodeTaintsPolicy": "Honor"}
    apart = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "podAffinityTerm": {"topologyKey": ZONE, "labelSelector": WEB}}]}
    apply(web(5 * n, topologySpreadConstraints = [rule], affinity = {"podAntiAffinity": apart}))
    for i, node in enumerate(get("nodes")[1:]):
        drain(node, ignore_daemonsets = True)
        label(node, {ZONE: "zone-%d" % (i % 3)})
        uncordon(node)
    expect_running(5 * n)

def queued_jobs_with_claims(n = 100):
    for name in names(n):
        spec = job_spec(20, cpu = "1500m")
        spec["template"]["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]
        apply([claim(name), manifest("batch/v1", "Job", name, spec)])
    wait("jobs", "Complete", timeout = "100h")

def node_pools(n = 20):
    for i, name in enumerate(names(5 * n, "node")):
        add_node(name, labels = {"pool": "app-%d" % (i % n)})
    for name in names(n):
        made = deployment(name, "nginx", replicas = 30)
        made["spec"]["template"]["spec"]["nodeSelector"] = {"pool": name}
        apply(made)
    expect_running(30 * n)

def jobs_of_all_sizes(n = 100):
    apply([manifest("batch/v1", "Job", name, job_spec(20, cpu = "%dm" % (1000 + i * 617 % 1500))) for i, name in enumerate(names(n))])
    wait("jobs", "Complete", timeout = "100h")

# Workloads

def statefulset_scaled_by_ones(n = 150):
    cluster_for(n)
    apply(stateful(0))
    for replicas in range(1, n + 1):
        scale("sts/web", replicas)
        settle()
    expect_running(n)

def rollout_with_min_ready_seconds(n = 150):
    cluster_for(n)
    made = deployment("web", "nginx:1.26", replicas = n, strategy = BY_ONES)
    made["spec"]["minReadySeconds"] = 5
    apply(made)
    settle()
    roll("deploy/web")

def pods_available_one_by_one(n = 100):
    cluster(workers = n)
    slow = stateful(0, podManagementPolicy = "Parallel", minReadySeconds = 2 * n)
    agents = {"selector": {"matchLabels": {"app": "agent"}}, "template": deployment("agent", "nginx")["spec"]["template"]}
    agents["template"]["spec"]["nodeSelector"] = {"agent": "yes"}
    apply([slow, manifest("apps/v1", "DaemonSet", "agent", agents | {"minReadySeconds": 2 * n})])
    for i, node in enumerate(get("nodes")[1:]):
        label(node, {"agent": "yes"})
        scale("sts/web", i + 1)
        sleep(1)
    settle()
    assert.eq([get("sts/web").status.availableReplicas, get("ds/agent").status.numberAvailable], [n, n])

def relabelled_replicas(n = 200):
    cluster_for(2 * n)
    apply(web(n))
    settle()
    label("pods", {"app": "other"}, selector = "app=web", overwrite = True)
    expect_running(2 * n)

def ordered_statefulset(n = 150):
    cluster_for(n)
    apply([service("web"), stateful(n)])
    rollout_status("sts/web", timeout = "100h")
    roll("sts/web")
    scale("sts/web", 0)
    wait("sts/web", lambda s: not s.status.replicas, timeout = "100h")

def statefulset_with_claims(n = 100):
    cluster_for(n)
    made = stateful(n, volumeClaimTemplates = [claim("data")], podManagementPolicy = "Parallel")
    made["spec"]["template"]["spec"]["containers"][0]["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]
    apply(made)
    expect_running(n)
    roll("sts/web")

def daemonset_rollout(n = 100):
    cluster(workers = n)
    apply(manifest("apps/v1", "DaemonSet", "web", {"selector": WEB, "template": web(1)["spec"]["template"]}))
    settle()
    roll("ds/web")

def daemonset_surge(n = 100):
    cluster(workers = n)
    surge = {"rollingUpdate": {"maxSurge": "50%", "maxUnavailable": 0}}
    template = web(1, **slow_to_start(n))["spec"]["template"]
    apply(manifest("apps/v1", "DaemonSet", "web", {"selector": WEB, "template": template, "updateStrategy": surge}))
    rollout_status("ds/web", timeout = "100h")
    roll("ds/web")

def rollout_of_slow_pods(n = 200):
    cluster_for(2 * n)
    made = web(n, **slow_to_start(n))
    made["spec"]["progressDeadlineSeconds"] = 100 * n
    apply(made)
    rollout_status("deploy/web", timeout = "100h")
    roll("deploy/web")

def rollout_by_ones(n = 150):
    cluster_for(n)
    apply([deployment("web", "nginx:1.26", replicas = n, strategy = BY_ONES), service("web"), budget("web")])
    settle()
    roll("deploy/web")

def indexed_job(n = 300):
    cluster_for(n)
    spec = job_spec(1, completions = n, parallelism = n // 2, completionMode = "Indexed")
    spec["template"]["spec"]["containers"][0]["command"] = ["sh", "-c", "sleep $JOB_COMPLETION_INDEX"]
    apply(manifest("batch/v1", "Job", "work", spec))
    wait("job/work", "Complete", timeout = "100h")

def cron_jobs(n = 50):
    cluster_for(n)
    for name in names(n):
        apply(manifest("batch/v1", "CronJob", name, {"schedule": "* * * * *", "jobTemplate": {"spec": job_spec(5)}}))
    sleep("5m30s")
    assert.eq(len(get("jobs")), 3 * n)

def long_job_history(n = 60):
    spec = {"schedule": "* * * * *", "successfulJobsHistoryLimit": n, "jobTemplate": {"spec": job_spec(5)}}
    apply(manifest("batch/v1", "CronJob", "work", spec))
    sleep(2 * 60 * n + 30)
    assert.eq(len(get("jobs")), n)

def long_revision_history(n = 30):
    made = web(1)
    made["spec"]["revisionHistoryLimit"] = n
    apply(made)
    for name in names(n):
        patch("deploy/web", {"spec": {"template": {"metadata": {"annotations": {"release": name}}}}})
        settle()
    assert.eq(len(get("replicasets")), n + 1)

def jobs_under_a_quota(n = 50):
    apply(manifest("v1", "ResourceQuota", "few", {"hard": {"pods": "10"}}))
    apply([manifest("batch/v1", "Job", name, job_spec(20)) for name in names(n)])
    wait("jobs", "Complete", timeout = "100h")

def bare_pods_beside_deployments(n = 100):
    cluster_for(2 * n)
    for name in names(n):
        apply([pod("bare-" + name, "nginx"), deployment(name, "nginx")])
    expect_running(2 * n)

def disruption_budgets(n = 100):
    cluster_for(2 * n)
    for name in names(n):
        apply([deployment(name, "nginx", replicas = 2), budget(name)])
    expect_running(2 * n)
    for node in get("nodes")[1:1 + n // 100]:
        drain(node, ignore_daemonsets = True)

def selectors_with_sets_of_values(n = 100):
    cluster_for(n)
    for name in names(n):
        selector = {"matchExpressions": [{"key": "app", "operator": "In", "values": [name, name + "-canary"]}]}
        apply([deployment(name, "nginx"), manifest("policy/v1", "PodDisruptionBudget", name, {"minAvailable": 1, "selector": selector})])
        assert.eq(len(get("pods", selector = "app in (%s, other)" % name, all_namespaces = True)), 1)
    expect_running(n)

def autoscalers(n = 60):
    cluster_for(n)
    for name in names(n):
        target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}
        apply(deployment(name, "nginx", requests = {"cpu": "10m"}))
        apply(manifest("autoscaling/v2", "HorizontalPodAutoscaler", name, {"scaleTargetRef": target, "maxReplicas": 3}))
    sleep("2m")
    expect_running(n)

# Access and policy

def roles_and_bindings(n = 100):
    rbac = "rbac.authorization.k8s.io"
    for name in names(n):
        rule = {"apiGroups": [""], "resources": ["configmaps"], "resourceNames": [name], "verbs": ["get"]}
        apply({"apiVersion": rbac + "/v1", "kind": "ClusterRole", "metadata": {"name": name}, "rules": [rule]})
        kubectl("create serviceaccount " + name)
        kubectl("create secret generic " + name)
        kubectl("create clusterrolebinding %s --clusterrole=%s --serviceaccount=default:%s" % (name, name, name))
    for name in names(n):
        assert.eq(kubectl("auth can-i get configmap/%s --as=system:serviceaccount:default:%s" % (name, name)).strip(), "yes")
        delete("serviceaccount/" + name)

def admission_policies(n = 40):
    group = "admissionregistration.k8s.io/v1"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]}
    for name in names(n):
        spec = {"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "has(object.data)"}]}
        binding = {"policyName": name, "validationActions": ["Deny"], "matchResources": {"objectSelector": {"matchLabels": {"app": name}}}}
        apply([manifest(group, "ValidatingAdmissionPolicy", name, spec), manifest(group, "ValidatingAdmissionPolicyBinding", name, binding)])
    for name in names(n):
        apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "labels": {"app": name}}, "data": {"a": "b"}})
    cluster_pods = 5 * n
    apply(web(cluster_pods))
    assert.eq(len(get("pods")), cluster_pods)

def definitions(n = 60):
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    for i in range(n):
        spec = {"group": "example.com", "scope": "Namespaced", "names": {"kind": "K%d" % i, "plural": "k%ds" % i}, "versions": [version]}
        apply(manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "k%ds.example.com" % i, spec))
    assert.eq(len(get("crd")), n)

def pods_past_a_webhook(n = 150):
    def review(request):
        asked = json.decode(request.body)
        return json.encode({"apiVersion": asked["apiVersion"], "kind": asked["kind"], "response": {"uid": asked["request"]["uid"], "allowed": True}})

    cluster_for(n)
    image("example.com/guard", ports = [443], handler = review)
    expose(wait(run("guard", "example.com/guard:1", port = 443)))
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    hook = {"name": "guard.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"], "rules": [rule]}
    hook["clientConfig"] = {"service": {"name": "guard", "namespace": "default"}}
    apply({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "guard"}, "webhooks": [hook]})
    apply([deployment(name, "nginx") for name in names(n)])
    expect_running(n + 1)

# Operators

def allow_pods_everything():
    kubectl("create clusterrolebinding all --clusterrole=cluster-admin --serviceaccount=default:default")

def controller_with_timers(n = 300):
    def reconcile(config):
        apply(secret(config.metadata.name, {"a": "b"}))
        return "1h"

    controller("configmaps", reconcile)
    for name in names(n):
        apply(configmap(name, {}))
        sleep(0.1)
    assert.eq(len(get("secrets")), n + 1)

def operator_with_timers(n = 150):
    def reconcile(op, config):
        metadata = {"namespace": config["metadata"]["namespace"], "name": config["metadata"]["name"]}
        apply_object(op, kind("v1", "Secret", "secrets"), {"metadata": metadata})
        return time.now() + time.hour

    allow_pods_everything()
    image("*/mirror", main = lambda process: run_operator(operator(process, "mirror"), {kind("v1", "ConfigMap", "configmaps"): reconcile}))
    run("mirror", "example.com/mirror:1")
    apply([configmap(name, {}) for name in names(n)])
    sleep(10 + n // 50)
    assert.eq(len(get("secrets")), n + 1)

def pods_that_watch(n = 100):
    cluster_for(n)
    allow_pods_everything()
    image("*/reloader", main = lambda process: [print(event.type) for event in process.watch("configmaps")])
    for name in names(n):
        run(name, "example.com/reloader:1")
        sleep(1)
    settle()
    label("configmap/kube-root-ca.crt", {"a": "b"})
    sleep(1)
    assert.eq(logs("app-0"), "ADDED\nMODIFIED\n")

def pods_that_run_kubectl_wait(n = 30):
    cluster_for(n)
    allow_pods_everything()
    for name in names(n):
        apply(configmap(name, {"done": "no"}))
        run(name, "alpine/kubectl", ["kubectl", "wait", "cm/" + name, "--for=jsonpath={.data.done}=yes", "--timeout=1h"], restart = "Never")
    settle()
    for name in names(n):
        apply(configmap(name, {"done": "yes"}))
        sleep(0.1)
    wait("pods", "Succeeded")

def watch_for_each_deployment(n = 150):
    cluster_for(n)
    watches = [watch("pods", selector = "app=" + name) for name in names(n)]
    apply([deployment(name, "nginx") for name in names(n)])
    settle()
    assert.eq(watches[-1].events()[-1].object.status.phase, "Running")

# Deletion

def namespace_deletion(n = 100):
    cluster_for(5 * n)
    apply(namespace("full"))
    for name in names(n):
        apply([deployment(name, "nginx", replicas = 5, namespace = "full"), service(name, namespace = "full")])
    settle()
    delete("namespace/full")

def foreground_deletion(n = 500):
    cluster_for(n)
    apply(web(n))
    settle()
    delete("deploy/web", cascade = "foreground")
    expect_running(0)

def pods_that_stop_one_by_one(n = 100):
    cluster_for(4 * n)
    slow = web(n, **slow_to_stop(n))
    slow["spec"]["strategy"] = {"type": "Recreate"}
    apply([namespace(name) for name in ["deleted", "orphaned", "recreated", "scaled"]])
    apply(slow, namespace = "deleted")
    apply([slow, budget("web")], namespace = "orphaned")
    apply(slow, namespace = "recreated")
    apply(stateful(n, podManagementPolicy = "Parallel", template = slow["spec"]["template"]), namespace = "scaled")
    settle()
    kubectl("delete namespace/deleted --wait=false")
    kubectl("delete deploy/web -n orphaned")
    kubectl("rollout restart deploy/web -n recreated")
    kubectl("scale sts/web --replicas=0 -n scaled")
    sleep(n + 60)
    assert.eq([len(get("pods", namespace = name)) for name in ["deleted", "orphaned", "recreated", "scaled"]], [0, 0, n, 0])

def finalizers_in_a_deleted_namespace(n = 400):
    apply(namespace("full"))
    for name in names(n):
        apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "finalizers": ["example.com/hold"]}}, namespace = "full")
    kubectl("delete namespace/full --wait=false")
    sleep(10)
    for name in names(n):
        patch("configmap/" + name, {"metadata": {"finalizers": None}}, namespace = "full")
    kubectl("wait --for=delete namespace/full")

def namespaces_with_quotas(n = 60):
    cluster_for(2 * n)
    for name in names(n):
        apply(namespace(name))
        apply(manifest("v1", "ResourceQuota", "few", {"hard": {"pods": "10"}}, namespace = name))
        apply(deployment("web", "nginx", replicas = 2, namespace = name))
    settle()
    for name in names(n):
        delete("deploy/web", namespace = name)

# Storage

def claims_and_volumes(n = 150):
    cluster_for(n)
    for name in names(n):
        apply(volume(name, "manual"))
    for name in names(n):
        apply([claim(name, storage_class = "manual"), pod(name, "nginx", claims = {name: "/data"})])
    expect_running(n)

def one_claim_for_all(n = 300):
    cluster_for(n)
    apply([claim("shared"), deployment("web", "nginx", replicas = n, claims = {"shared": "/data"})])
    sleep("1m")
    assert.eq(len(get("pods")), n)
    delete("deploy/web", cascade = "foreground")

def volumes_after_their_claims(n = 100):
    cluster_for(n)
    for name in names(n):
        apply([claim(name, storage_class = "manual"), pod(name, "nginx", claims = {name: "/data"})])
    for name in names(n):
        apply(volume(name, "manual"))
    expect_running(n)

def volumes_chosen_by_label(n = 100):
    for i, name in enumerate(names(n)):
        made = claim(name, storage_class = "manual")
        made["spec"]["selector"] = {"matchLabels": {"disk": "app-%d" % (n - 1 - i)}}
        offered = volume(name, "manual")
        offered["metadata"]["labels"] = {"disk": name}
        apply([made, offered])
    assert.eq(get("pvc/app-0").spec.volumeName, "app-%d" % (n - 1))

def local_volumes(n = 30):
    cluster(workers = n)
    apply({
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {"name": "local"},
        "provisioner": "kubernetes.io/no-provisioner",
        "volumeBindingMode": "WaitForFirstConsumer",
    })
    for node in get("nodes")[1:]:
        term = {"matchExpressions": [{"key": HOST, "operator": "In", "values": [node.metadata.name]}]}
        apply(volume(node.metadata.name, "local", nodeAffinity = {"required": {"nodeSelectorTerms": [term]}}))
    apply(stateful(n, podManagementPolicy = "Parallel", volumeClaimTemplates = [claim("data", storage_class = "local")]))
    expect_running(n)

# Network

def services_of_shells_and_models(n = 70):
    cluster_for(3 * n)
    for name in names(n):
        apply(deployment(name + "-sh", "busybox", command = ["sh", "-c", "echo $HOSTNAME; sleep infinity"]))
        apply(deployment(name + "-env", "busybox", command = ["env", "A=b", "sleep", "infinity"]))
        apply(deployment(name + "-echo", "hashicorp/http-echo", args = ["-text=hello"]))
        apply([service(name + suffix) for suffix in ["-sh", "-env", "-echo"]])
    expect_running(3 * n)

def load_balancers(n = 200):
    apply([service(name, type = "LoadBalancer") for name in names(n)])
    assert.true(get("svc/app-%d" % (n - 1)).status.loadBalancer.ingress)

def services(n = 150):
    cluster_for(n)
    for name in names(n):
        apply([service(name), deployment(name, "nginx", env = {"NAME": name})])
        settle()
    expect_running(n)

def network_policies(n = 150):
    cluster_for(n)
    start_client()
    for name in names(n):
        rule = {"from": [{"podSelector": {"matchLabels": {"run": "client"}}}]}
        policy = {"podSelector": {"matchLabels": {"app": name}}, "ingress": [rule]}
        apply([pod(name, "nginx"), manifest("networking.k8s.io/v1", "NetworkPolicy", name, policy)])
    settle()
    for name in names(n):
        assert.eq(curl("http://" + get("pod", name).status.podIP, from_pod = "client").status, 200)

def policies_on_one_pod(n = 100):
    cluster_for(n)
    apply(pod("server", "nginx"))
    for name in names(n):
        rule = {"from": [{"podSelector": {"matchLabels": {"app": name}}}]}
        policy = {"podSelector": {"matchLabels": {"app": "server"}}, "ingress": [rule]}
        apply([pod(name, "nginx"), manifest("networking.k8s.io/v1", "NetworkPolicy", name, policy)])
    settle()
    for name in names(n):
        assert.eq(curl("http://" + get("pod/server").status.podIP, from_pod = name).status, 200)

def requests_to_a_large_service(n = 300):
    cluster_for(n)
    start_client()
    headless = service("web")
    headless["spec"]["clusterIP"] = "None"
    apply([stateful(n, podManagementPolicy = "Parallel"), headless, service("front", selector = {"app": "web"})])
    settle()
    for name in names(n, "web"):
        assert.eq(curl("http://front", from_pod = "client").status, 200)
        assert.eq(curl("http://%s.web" % name, from_pod = "client").status, 200)

def start_ingress_controller():
    cluster(config = "ingress/kind.yaml")
    kubectl("apply -f ingress/controller.yaml")
    patch("deploy/controller", {"spec": {"template": {"spec": {"nodeSelector": {"ingress-ready": "true"}}}}}, namespace = "edge")
    apply([web(2), service("web")])
    settle()

def ingress(name, host, path):
    backend = {"service": {"name": "web", "port": {"number": 80}}}
    rule = {"host": host, "http": {"paths": [{"path": path, "pathType": "Prefix", "backend": backend}]}}
    return manifest("networking.k8s.io/v1", "Ingress", name, {"rules": [rule]})

def ingresses(n = 100):
    start_ingress_controller()
    for name in names(n):
        apply(ingress(name, name + ".test", "/"))
        assert.eq(curl("http://localhost:8080", headers = {"Host": name + ".test"}).status, 200)

def paths_of_one_host(n = 100):
    start_ingress_controller()
    apply([ingress(name, "shop.test", "/" + name) for name in names(n)])
    for name in names(n):
        assert.contains(curl("http://localhost:8080/%s/" % name, headers = {"Host": "shop.test"}).body, "nginx/1.26")

def install_gateway_api():
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1", "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}
    for kind, plural in [("GatewayClass", "gatewayclasses"), ("Gateway", "gateways"), ("HTTPRoute", "httproutes")]:
        scope = "Cluster" if kind == "GatewayClass" else "Namespaced"
        spec = {"group": GATEWAY_API, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": [version]}
        approval = {"api-approved.kubernetes.io": "unapproved, a benchmark's"}
        apply(manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", plural + "." + GATEWAY_API, spec, annotations = approval))
    apply(manifest(GATEWAY_API + "/v1", "GatewayClass", "edge", {"controllerName": "example.com/edge"}))

def gateway(name):
    listener = {"name": "http", "port": 80, "protocol": "HTTP"}
    return manifest(GATEWAY_API + "/v1", "Gateway", name, {"gatewayClassName": "edge", "listeners": [listener]})

def gateways(n = 60):
    cluster_for(n)
    install_gateway_api()
    apply([web(2), service("web")])
    for name in names(n):
        route = {"parentRefs": [{"name": name}], "rules": [{"backendRefs": [{"name": "web", "port": 80}]}]}
        apply([gateway(name), manifest(GATEWAY_API + "/v1", "HTTPRoute", name, route)])
    expect_running(n + 2)
    assert.eq(get("gateway/app-0").status.listeners[0].attachedRoutes, 1)

def http_routes(n = 100):
    install_gateway_api()
    apply([gateway("edge"), web(2)])
    for name in names(n):
        rule = {"matches": [{"path": {"type": "RegularExpression", "value": "/.*"}}], "backendRefs": [{"name": name, "port": 80}]}
        route = {"parentRefs": [{"name": "edge"}], "hostnames": [name + ".test"], "rules": [rule]}
        apply([manifest(GATEWAY_API + "/v1", "HTTPRoute", name, route), service(name, selector = {"app": "web"})])
    settle()
    address = get("gateway/edge").status.addresses[0].value
    for name in names(n):
        assert.eq(curl("http://" + address, headers = {"Host": name + ".test"}).status, 200)

# Tools

def events_of_each_pod(n = 150):
    cluster_for(n)
    for name in names(n):
        apply(pod(name, "nginx"))
        assert.eq(events("pod", name)[0].reason, "Scheduled")

def diagnosis_of_each_deployment(n = 60):
    cluster_for(n)
    apply([deployment(name, "nginx:missing") for name in names(n)])
    sleep(30)
    for made in get("deployments"):
        assert.contains(why(made), "nginx:missing")
        assert.contains(tree(made), "pod/" + made.metadata.name)
        assert.eq(events(made)[0].reason, "ScalingReplicaSet")

def kubectl_on_many_pods(n = 60):
    cluster_for(n)
    kubectl("apply -f -", stdin = "\n".join([json.encode(pod(name, "nginx")) for name in names(n)]))
    kubectl("wait --for=condition=Ready pods --all")
    kubectl("label pods --all tier=front")
    kubectl("describe pods")
    kubectl("describe nodes")
    kubectl("delete pods --all")
    expect_running(0)
