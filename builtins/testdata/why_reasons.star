# A diagnosis for each reason that the kubelet, the scheduler and the controllers report, and none without a cause.

load("@stdlib//manifests.star", "claim", "configmap", "deployment", "namespace", "pod", "secret", "service")

def answer(target, parts, after):
    sleep(after)
    text = why(target)
    for part in parts:
        assert.contains(text, part)
    return text

def explains(target, *parts, after = "90s"):
    text = answer(target, parts, after)
    assert.matches(text, r"\ntry: [^\n]+$")
    return text

def shows(target, *parts, after = "90s"):
    """The evidence, and no advice."""
    text = answer(target, parts, after)
    assert.true("try: " not in text and "nothing is wrong" not in text, text)

def is_well(target, after = "90s"):
    answer(target, ["nothing is wrong"], after)

def put(api_version, kind, name, spec = None, **fields):
    return apply({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}} | ({"spec": spec} if spec else {}) | fields)

def box(script = "sleep 1d", name = "main", **fields):
    return {"name": name, "image": "busybox", "command": ["sh", "-c", script]} | fields

def nginx(name = "main", **fields):
    return {"name": name, "image": "nginx"} | fields

def start(*containers, name = "p", **spec):
    return apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": name}}, "spec": {"containers": list(containers)} | spec})

def template(*containers, **spec):
    return {"metadata": {"labels": {"app": "w"}}, "spec": {"containers": list(containers)} | spec}

def workload(kind, pods, **spec):
    return put("apps/v1", kind, "w", {"selector": {"matchLabels": {"app": "w"}}, "template": pods} | spec)

def job(*containers, restart = "Never", **spec):
    return put("batch/v1", "Job", "j", {"template": template(restartPolicy = restart, *containers)} | spec)

def cron(script = "true", schedule = "* * * * *", **spec):
    pods = template(box(script), restartPolicy = "Never")
    return put("batch/v1", "CronJob", "c", {"schedule": schedule, "jobTemplate": {"spec": {"template": pods}}} | spec)

def at(path, **fields):
    return [{"name": "v", "mountPath": path} | fields]

def volume(**source):
    return [{"name": "v"} | source]

def disk(name = "disk", **spec):
    return put("v1", "PersistentVolume", name, {"storageClassName": "manual", "capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"]} | spec)

def on(node):
    return {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}]}]}}

DATA = volume(persistentVolumeClaim = {"claimName": "data"})
SITE = volume(configMap = {"name": "site"})

def test_images():
    image("private/app", missing = True)
    explains(start(nginx(image = "Nginx:1"), name = "a"), "InvalidImageName", "lower case")
    explains(start(nginx(image = "mine:1", imagePullPolicy = "Never"), name = "b"), "ErrImageNeverPull", "load the image")
    assert.true("ecret" not in explains(start(nginx(image = "nginx:1.91"), name = "c"), "the tag"))
    explains(start(nginx(image = "ngnix"), name = "d"), "access denied", "imagePullSecret")
    explains(start(nginx(image = "ngnix"), name = "e", imagePullSecrets = [{"name": "login"}]), "needs secret/login")
    explains(start(nginx(), name = "f", imagePullSecrets = [{"name": "login"}]), "runs, but pulls", "needs secret/login")
    apply(secret("login", {}))
    is_well("pod/f")

def test_containers_that_cannot_be_created():
    image("named", user = "app")
    explains(start(nginx(image = "named"), name = "a", securityContext = {"runAsNonRoot": True}), "number of the image's user", "a, spec.securityContext")
    explains(start(box(securityContext = {"runAsNonRoot": True, "runAsUser": 0}), name = "b"), "remove runAsNonRoot")
    explains(start(box(volumeMounts = at("/v", subPathExpr = "$(POD)")), name = "c", volumes = volume(emptyDir = {})), "define the variables")
    explains(start(box(volumeMounts = at("/v", subPathExpr = "$(UP)"), env = [{"name": "UP", "value": "../x"}]), name = "d", volumes = volume(emptyDir = {})), "without ..")
    explains(start(box(securityContext = {"seccompProfile": {"type": "Localhost", "localhostProfile": "a.json"}}), name = "e"), "RuntimeDefault")
    explains(start(box(volumeMounts = at("/v")), name = "f", volumes = volume(hostPath = {"path": "/etc/hostname/x"})), "through a file")

def test_processes_that_cannot_start():
    apply(configmap("site", {"run.sh": "#!/bin/sh\nsleep 1d"}))
    explains(start(box(command = ["sleep 1d"]), name = "a"), "an item of its own")
    explains(start(box(command = ["--verbose"]), name = "b"), "put flags in args")
    explains(start(box(command = ["/s/run.sh"], volumeMounts = at("/s")), name = "c", volumes = SITE), "volumes[0].configMap.defaultMode")
    explains(start(box(command = ["/s/go.sh"], volumeMounts = at("/s")), name = "d", volumes = SITE), "has only run.sh")
    explains(start(box(resources = {"limits": {"memory": "128k"}}), name = "e"), "raise the limit of 128k")
    explains(start(nginx(volumeMounts = at("/etc/nginx/nginx.conf")), name = "f", volumes = SITE), "a volume is a folder")
    explains(start(box(volumeMounts = at("/proc/x")), name = "g", volumes = SITE), "outside /proc")

def test_a_subpath_that_names_no_key():
    apply(configmap("site", {"page.html": "hello"}))
    explains(start(box(volumeMounts = at("/p", subPath = "paeg.html")), name = "quiet", volumes = SITE), 'did you mean "page.html"?', "volumeMounts[0].subPath")
    explains(start(nginx(volumeMounts = at("/etc/nginx/nginx.conf", subPath = "nginx.conf")), name = "loud", volumes = SITE), "has only page.html")
    moved = volume(configMap = {"name": "site", "items": [{"key": "page.html", "path": "www/index.html"}]})
    is_well(start(box(volumeMounts = at("/p", subPath = "www")), volumes = moved))

def test_volumes_that_cannot_be_mounted():
    for name, source, advice in [
        ("a", {"hostPath": {"path": "/data", "type": "Directory"}}, "DirectoryOrCreate"),
        ("b", {"hostPath": {"path": "/no/file", "type": "FileOrCreate"}}, "makes only the file"),
        ("c", {"emptyDir": {"medium": "Disk"}}, "use Memory"),
        ("d", {"csi": {"driver": "secrets.example"}}, "install the driver"),
        ("e", {"gitRepo": {"repository": "r"}}, "clone the repository"),
        ("f", {"nfs": {"server": "s", "path": "/"}}, "use a claim"),
    ]:
        explains(start(box(volumeMounts = at("/v")), name = name, volumes = volume(**source)), "FailedMount", advice, after = "10s")
    disk(local = {"path": "/mnt/disk"}, nodeAffinity = on("lab-worker"))
    apply(claim("data", storage_class = "manual"))
    explains(start(box(volumeMounts = at("/v")), volumes = DATA), "persistentvolume/disk, spec.local.path")

def test_a_configmap_that_goes_under_a_running_pod():
    apply(configmap("site", {"a": "b"}))
    wait(start(box(volumeMounts = at("/v")), volumes = SITE))
    delete("cm/site")
    explains("pod/p", "runs, but", "needs configmap/site", after = "3m")
    apply(configmap("site", {"a": "b"}))
    is_well("pod/p")

def test_sandboxes():
    put("node.k8s.io/v1", "RuntimeClass", "gvisor", handler = "runsc")
    explains(start(box(), name = "a", runtimeClassName = "gvisor"), "FailedCreatePodSandBox", "spec.runtimeClassName")
    explains(start(box(), name = "b", setHostnameAsFQDN = True, hostname = "h" * 40, subdomain = "s" * 20), "spec.setHostnameAsFQDN")

def test_pods_that_the_kubelet_refuses_or_stops():
    explains(start(box(), name = "a", activeDeadlineSeconds = 5), "DeadlineExceeded", "spec.activeDeadlineSeconds")
    explains(start(box(), name = "b", securityContext = {"sysctls": [{"name": "net.core.somaxconn", "value": "9"}]}), "only safe sysctls")
    explains(start(box(resources = {"requests": {"cpu": "99"}}), name = "c", nodeName = "lab-worker"), "OutOfcpu", "leave nodeName out")
    explains(start(box(), name = "d", nodeName = "lab-worker", nodeSelector = {"a": "b"}), "NodeAffinity", "leave nodeName out")
    port = [{"containerPort": 80, "hostPort": 80}]
    start(nginx(ports = port), name = "e", nodeName = "lab-worker")
    explains(start(nginx(ports = port), name = "f", nodeName = "lab-worker"), "NodePorts", "hostPort free")
    explains(start(box(), name = "g", nodeName = "lab-wroker"), 'did you mean "lab-worker"?', after = "1s")

def test_hooks():
    hook = lambda script: {"postStart": {"exec": {"command": ["sh", "-c", script]}}}
    explains(start(box(lifecycle = hook("sleep 1d")), box(name = "second"), name = "a"), "postStart hook has not returned", "containers[0].lifecycle.postStart")
    explains(start(box(lifecycle = hook("exit 4")), name = "b", restartPolicy = "Never"), 'postStart hook failed: "sh -c exit 4"')
    explains(start(nginx(lifecycle = hook("exit 4")), name = "c"), "postStart hook failed")

def test_probes():
    get_root = lambda **fields: {"httpGet": {"path": "/", "port": 80} | fields}
    explains(start(box(readinessProbe = {"exec": {"command": ["sleep", "5"]}}), name = "a"), "readinessProbe.timeoutSeconds")
    explains(start(box(readinessProbe = {"exec": {"command": ["curl", "localhost"]}}), name = "b"), "a program that the image busybox has")
    shows(start(box(readinessProbe = {"exec": {"command": ["test", "-f", "/ok"]}}), name = "c"), 'the probe runs "test -f /ok"')
    explains(start(nginx(readinessProbe = get_root(host = "localhost")), name = "d"), "leave the host out")
    explains(start(nginx(readinessProbe = get_root(port = "http")), name = "e"), 'no port named "http"')
    explains(start(nginx(readinessProbe = get_root(scheme = "HTTPS")), name = "f"), "httpGet.scheme")
    explains(start(box("httpd -f -p 127.0.0.1:80", readinessProbe = get_root()), name = "g"), "listen on 0.0.0.0")
    explains(start(nginx(readinessProbe = get_root() | {"initialDelaySeconds": 600}), name = "h"), "not probed until 10m0s")
    image("slow", startup_time = "5m", ports = [80])
    explains(start(nginx(image = "slow", livenessProbe = get_root()), name = "i"), "within the 30s that the probe allows", "startupProbe")
    explains(start(nginx(image = "slow", startupProbe = get_root()), name = "j"), "a higher failureThreshold")
    image("unwell", ports = [80], handler = lambda request: 503)
    shows(start(nginx(image = "unwell", readinessProbe = get_root()), name = "k"), "statuscode: 503")
    explains(start(nginx(), name = "l", readinessGates = [{"conditionType": "example.com/lb"}]), "waits for the condition example.com/lb")

def test_a_crash_of_unknown_cause_gets_no_advice():
    shows(start(box("echo bad row; exit 7"), name = "a"), "status 7", 'logged: "bad row"')
    probed = box("sleep 15; exit 1", livenessProbe = {"tcpSocket": {"port": 80}, "failureThreshold": 9})
    shows(start(probed, name = "b"), "status 1")

def test_a_services_variable():
    apply(service("relay", 25))
    script = '[ "${RELAY_PORT:-8025}" -gt 0 ] || exit 2; sleep 1d'
    explains(start(box(script), name = "a"), "service/relay makes the kubelet set RELAY_PORT=tcp://", "spec.enableServiceLinks")
    is_well(start(box(script), name = "b", enableServiceLinks = False))

def test_a_missing_variable():
    prepare = {"name": "prepare", "image": "example.com/prepare", "volumeMounts": at("/data")}
    db = {"name": "db", "image": "mariadb", "volumeMounts": at("/var/lib/mysql")}
    text = explains(start(db, name = "a", initContainers = [prepare], volumes = volume(emptyDir = {})), "try: set MARIADB_ROOT_PASSWORD")
    assert.true("may be meant" not in text, text)
    explains(start(nginx(image = "postgres", env = [{"name": "POSTGRES_PASWORD", "value": "x"}]), name = "b"), "it sets POSTGRES_PASWORD")
    explains(start(nginx(image = "postgres", env = [{"name": "POSTGRES_PASSWORD"}]), name = "c"), "sets POSTGRES_PASSWORD to nothing")

def test_files_that_may_not_be_written():
    apply([configmap("site", {"a": "b"}), claim("data")])
    explains(start(nginx(securityContext = {"readOnlyRootFilesystem": True}), name = "a"), "mount an emptyDir")
    explains(start(box("touch /v/x", volumeMounts = at("/v")), name = "b", volumes = SITE), "always read-only")
    explains(start(nginx(securityContext = {"runAsUser": 1000}), name = "c"), "runs as the user 1000")
    explains(start(nginx(securityContext = {"capabilities": {"drop": ["ALL"]}}), name = "d"), "drops the capabilities [ALL]")
    write = box("touch /v/x && sleep 1d", volumeMounts = at("/v"), securityContext = {"runAsUser": 1000})
    explains(start(write, name = "e", volumes = volume(hostPath = {"path": "/mnt"})), "fsGroup does not apply")

def test_other_causes_in_the_log():
    apply(configmap("site", {"default.conf": "server { listen 80 }"}))
    explains(start(nginx(volumeMounts = at("/etc/nginx/conf.d")), name = "a", volumes = SITE), "configmap/site, data[default.conf]")
    explains(start(nginx(volumeMounts = at("/etc/nginx")), name = "b", volumes = SITE), "hides what the image has in /etc/nginx")
    explains(start(nginx(), nginx("second"), name = "c"), "shares its ports with container")
    explains(start(box("pyhton app.py"), name = "d"), "has no program pyhton")

def test_what_a_program_depends_on():
    awaits = lambda script: [box("until %s; do sleep 2; done" % script, "await")]
    explains(start(box(), name = "a", initContainers = awaits("nc -z db 5432")), "needs service/db, which does not exist")
    apply([service("db", 5432), deployment("db", "postgres")])
    explains("pod/a", "depends on service/db", "try: set POSTGRES_PASSWORD")
    apply([service("web", 8080, 80), deployment("web", "nginx"), namespace("shop"), service("cart", namespace = "shop")])
    explains(start(box(), name = "b", initContainers = awaits("wget -T1 -qO- http://web")), "has no port 80; it has 8080")
    explains(start(box("wget -qO- http://cart"), name = "c"), "there is one in the namespace shop")
    explains(start(box(), name = "d", initContainers = [nginx("proxy")]), "restartPolicy: Always")
    explains(start(box("wget -qO- http://localhost:8080"), name = "e"), "is the pod itself")

def test_a_request_that_rbac_refuses():
    refusal = 'pods is forbidden: User "system:serviceaccount:default:default" cannot list resource "pods" in API group "" in the namespace "default"'
    explains(start(box("echo '%s'; exit 1" % refusal)), "spec.serviceAccountName", "list on pods")
    rbac = "rbac.authorization.k8s.io"
    subjects = [{"kind": "ServiceAccount", "name": "default"}]
    put(rbac + "/v1", "RoleBinding", "read", roleRef = {"apiGroup": rbac, "kind": "Role", "name": "read"}, subjects = subjects)
    explains("pod/p", "rolebinding/read needs role/read")
    explains("rolebinding/read", "needs role/read")
    put(rbac + "/v1", "Role", "read", rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}])
    explains("pod/p", "at: role/read, rules")

def test_devices():
    explains(start(box(), name = "a", resourceClaims = [{"name": "gpu", "resourceClaimTemplateName": "gpu"}]), "resourceClaimTemplateName")
    explains(start(box(), name = "b", resourceClaims = [{"name": "gpu", "resourceClaimName": "gpu"}]), "resourceClaimName")
    put("resource.k8s.io/v1", "ResourceClaim", "gpu", {"devices": {"requests": [{"name": "one", "exactly": {"deviceClassName": "gpu"}}]}})
    explains("pod/b", "device class gpu does not exist", "install the devices' driver")
    put("resource.k8s.io/v1", "DeviceClass", "gpu")
    explains("pod/b", "cannot allocate all claims.\n", "install the devices' driver")
    put("resource.k8s.io/v1", "ResourceSlice", "gpu", {"driver": "gpu.example.com", "allNodes": True, "pool": {"name": "a", "resourceSliceCount": 1}})
    settle()
    assert.eq(get("pod/b").status.phase, "Running")
    assert.contains(assumptions(), "pod/b: a pod is assumed to get the devices that it claims: they are not chosen, counted or allocated")

def test_relative_working_directory():
    explains(start(box(workingDir = "data")), "Cwd must be an absolute path", "workingDir")

def test_selinux_level():
    wrong = {"seLinuxOptions": {"level": "high"}}
    explains(start(box(), name = "a", securityContext = wrong), "spec.securityContext.seLinuxOptions.level")
    explains(start(box(securityContext = wrong), name = "b"), "containers[0].securityContext.seLinuxOptions.level")

def test_scheduling():
    near = lambda app: {"requiredDuringSchedulingIgnoredDuringExecution": [{"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": "kubernetes.io/os"}]}
    explains(start(box(), name = "a", schedulerName = "mine"), "run that scheduler")
    explains(start(box(), name = "b", schedulingGates = [{"name": "hold"}]), "remove the gates")
    explains(start(box(resources = {"limits": {"nvidia.com/gpu": 1}}), name = "c"), "which no node offers")
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": on("gone")["required"]}}
    explains(start(box(), name = "d", affinity = affinity), "kubernetes.io/hostname In [gone]")
    start(box(), name = "cache", affinity = {"podAntiAffinity": near("noisy")})
    explains(start(box(), name = "e", affinity = {"podAffinity": near("cahce")}), "the nearest pods have app=cache")
    explains(start(box(), name = "f", affinity = {"podAntiAffinity": near("cache")}), "spec.affinity.podAntiAffinity")
    explains(start(box(), name = "noisy"), "other pods' anti-affinity")
    spread = [{"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule"}]
    explains(start(box(), name = "g", topologySpreadConstraints = spread), "label the nodes with the topologyKey")
    add_node("small", labels = {"size": "small"}, pods = 2)
    workload("Deployment", template(box(), nodeSelector = {"size": "small"}), replicas = 3)
    explains("deploy/w", "Too many pods", "add a node")

def test_a_rollout_with_no_room_for_one_more_pod():
    workload("Deployment", template(nginx(ports = [{"containerPort": 80, "hostPort": 80}])), replicas = 2)
    rollout_status("deploy/w")
    set_image("deploy/w", {"main": "nginx:1.27"})
    explains("deploy/w", "free ports", "spec.strategy")

def test_a_rollout_at_the_quota():
    put("v1", "ResourceQuota", "few", {"hard": {"pods": "1"}})
    rollout_status(workload("Deployment", template(nginx())))
    set_image("deploy/w", {"main": "nginx:1.27"})
    explains("deploy/w", "exceeded quota", "spec.strategy")
    delete("quota/few")
    is_well("deploy/w", after = "10m")

def test_refusals():
    put("v1", "ResourceQuota", "few", {"hard": {"count/replicasets.apps": "0"}})
    explains(workload("Deployment", template(nginx())), "ReplicaSetCreateError", "revisionHistoryLimit")
    put("v1", "ResourceQuota", "few", {"hard": {"requests.cpu": "1"}})
    counted = nginx(resources = {"requests": {"cpu": "10m"}})
    explains(workload("DaemonSet", template(counted, initContainers = [box("true", "setup")])), "initContainers[0].resources")
    explains(job(box()), "FailedCreate", "failed quota")

def test_claims_that_pods_cannot_use():
    disk(hostPath = {"path": "/d"}, nodeAffinity = on("lab-worker"), accessModes = ["ReadWriteOncePod"])
    apply(claim("data", storage_class = "manual", access_modes = ["ReadWriteOncePod"]))
    cordon("lab-worker")
    explains(start(box(), volumes = DATA), "persistentvolume/disk is on node/lab-worker", "kubectl uncordon lab-worker")
    uncordon("lab-worker")
    wait("pod/p")
    explains(start(box(), name = "second", volumes = DATA), "stop the pod that has the claim")
    delete("pvc/data", wait = False)
    explains("pod/second", "is being deleted")

def test_provisioning():
    put("storage.k8s.io/v1", "StorageClass", "cloud", provisioner = "disk.example.com")
    explains(apply(claim("a", storage_class = "cloud")), "run that provisioner")
    put("storage.k8s.io/v1", "StorageClass", "late", provisioner = "rancher.io/local-path", volumeBindingMode = "WaitForFirstConsumer")
    apply(claim("data", storage_class = "late"))
    explains(start(box(volumeMounts = at("/v")), volumes = DATA, nodeName = "lab-worker"), "skips the scheduler")
    apply(claim("shared", storage_class = "late", access_modes = ["ReadWriteMany"]))
    explains(start(box(), name = "q", volumes = volume(persistentVolumeClaim = {"claimName": "shared"})), "shared, spec.accessModes")
    asked = [{"metadata": {"name": "v"}, "spec": claim("v", storage_class = "standart")["spec"]}]
    explains(workload("StatefulSet", template(box()), volumeClaimTemplates = asked), "statefulset/w, spec.volumeClaimTemplates[0].spec.storageClassName")

def test_the_ends_of_volumes():
    disk(hostPath = {"path": "/d"})
    delete(wait(apply(claim("data", storage_class = "manual")), "Bound"))
    explains("pv/disk", "is Released")
    explains(apply(claim("data", storage_class = "manual")), "persistentvolume/disk, spec.claimRef")
    patch("pv/disk", {"spec": {"persistentVolumeReclaimPolicy": "Delete"}})
    explains("pv/disk", "is Failed", "use Retain")
    name = wait(apply(claim("lost")), "Bound").spec.volumeName
    delete("pv/" + name, wait = False)
    patch("pv/" + name, {"metadata": {"finalizers": None}})
    explains("pvc/lost", "is Lost")

def test_expansion():
    wait(apply(claim("data")), "Bound")
    patch("pvc/data", {"spec": {"resources": {"requests": {"storage": "2Gi"}}}})
    explains("pvc/data", "asks for 2Gi, and has 1Gi", "start a new pod")

def test_a_statefulset_keeps_a_broken_pod_after_an_undo():
    rollout_status(workload("StatefulSet", template(nginx()), replicas = 2))
    set_image("sts/w", {"main": "nginx:missing"})
    assert.true("kubectl delete" not in explains("sts/w", "the tag"))
    rollout_undo("sts/w")
    assert.true("the tag" not in explains("sts/w", "earlier template", "try: kubectl delete pod/w-1"))
    delete("pod/w-1")
    is_well("sts/w")

def test_updates_on_delete():
    for kind in ["StatefulSet", "DaemonSet"]:
        made = workload(kind, template(nginx()), updateStrategy = {"type": "OnDelete"})
        is_well(made)
        explains(set_image(made, {"main": "nginx:1.27"}), "the strategy OnDelete")
        delete(made)

def test_a_daemonset_that_no_node_takes():
    pods = template(nginx(), nodeSelector = {"kubernetes.io/hostname": "lab-control-plane"})
    explains(workload("DaemonSet", pods), "has the taint node-role.kubernetes.io/control-plane", "tolerations")

def test_minimum_ready_time():
    explains(workload("Deployment", template(nginx()), minReadySeconds = 300), "spec.minReadySeconds")

def test_a_job_that_deletes_its_pod():
    explains(job(box("exit 7"), restart = "OnFailure", backoffLimit = 1), "exited with status 7", "has deleted its pod", "use Never")

def test_a_jobs_deadline():
    explains(job(box(), activeDeadlineSeconds = 30), "DeadlineExceeded", "allow more time")
    delete("job/j")
    assert.true("more time" not in explains(job(nginx(image = "nginx:1.91"), activeDeadlineSeconds = 30), "the tag"))

def test_a_jobs_policies():
    rules = [{"action": "FailJob", "onExitCodes": {"operator": "In", "values": [3]}}]
    shows(job(box("exit 3"), podFailurePolicy = {"rules": rules}), "PodFailurePolicy", "status 3")
    delete("job/j")
    shows(job(box("exit 3"), completionMode = "Indexed", completions = 2, backoffLimitPerIndex = 0), "FailedIndexes", "status 3")

def test_a_job_that_a_helper_keeps_running():
    explains(job(box("true"), nginx("proxy")), "container proxy still runs", "restartPolicy: Always")

def test_cron_jobs():
    explains(cron(schedule = "0 0 31 2 *"), "InvalidSchedule", "spec.schedule")
    explains(cron("sleep 1d", concurrencyPolicy = "Forbid"), "skips its runs", after = "3m")
    delete("cronjob/c")
    put("v1", "ResourceQuota", "few", {"hard": {"count/jobs.batch": "0"}})
    explains(cron(), "FailedCreate", "history limits")
    delete("quota/few")
    is_well("cronjob/c", after = "150s")

def test_autoscalers():
    def scaler(name = "h", target = "w", metric = None):
        cpu = {"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 50}}}
        ref = {"apiVersion": "apps/v1", "kind": "Deployment", "name": target}
        return put("autoscaling/v2", "HorizontalPodAutoscaler", name, {"scaleTargetRef": ref, "maxReplicas": 2, "metrics": [metric or cpu]})

    image("busy", cpu = "500m")
    workload("Deployment", template(nginx(image = "busy")))
    explains(scaler(target = "x"), "FailedGetScale", "spec.scaleTargetRef")
    explains(scaler(), "missing request", "deployment/w, spec.template.spec.containers[0].resources.requests")
    workload("Deployment", template(nginx(image = "busy", resources = {"requests": {"cpu": "100m"}})))
    explains("hpa/h", "TooManyReplicas", "spec.maxReplicas", after = "10m")
    target = {"type": "AverageValue", "averageValue": "1"}
    explains(scaler(metric = {"type": "Pods", "pods": {"metric": {"name": "qps"}, "target": target}}), "serves custom.metrics.k8s.io")
    explains(scaler(metric = {"type": "External", "external": {"metric": {"name": "qps"}, "target": target}}), "serves external.metrics.k8s.io")
    explains(scaler("second"), "AmbiguousSelector", "keep one autoscaler")
    scale("deploy/w", 0)
    explains("hpa/h", "ScalingDisabled", "scale the target")

def test_budgets():
    budget = lambda name, **spec: put("policy/v1", "PodDisruptionBudget", name, {"selector": {"matchLabels": {"app": "p"}}} | spec)
    start(box(), nodeName = "lab-worker")
    explains(budget("a", maxUnavailable = 1), "UnmanagedPods", "minAvailable as a number")
    budget("b", minAvailable = 0)
    explains(cordon("lab-worker"), "only one budget")

def test_a_node_that_is_down():
    apply([deployment(name, "nginx", node_selector = {"kubernetes.io/hostname": "lab-worker"}) for name in ["a", "b"]])
    settle()
    stop_node("lab-worker")
    assert.eq(answer(None, ["pod/a-", "pod/b-", "Ready=Unknown"], "2m").count("try: "), 1)
    start_node("lab-worker")
    is_well(None)
    is_well("node/lab-worker")

def test_services():
    explains(put("v1", "Service", "db", {"type": "ExternalName", "externalName": "10.0.0.5"}), "is an address")
    apply([deployment("web", "nginx"), pod("helper", "busybox", labels = {"app": "web"}, command = ["sleep", "1d"])])
    explains(apply(service("web")), "selects that pod as well as others")
    delete("pod/helper")
    web = {"selector": {"app": "web"}, "ports": [{"port": 8080, "targetPort": 80}]}
    explains(put("v1", "Service", "lb", web | {"type": "LoadBalancer", "loadBalancerClass": "example.com/lb"}), "no external address")
    put("v1", "Service", "direct", web | {"clusterIP": "None"})
    explains("http://direct:8080", "is headless", "does not listen on 8080")
    local = put("v1", "Service", "local", web | {"type": "NodePort", "externalTrafficPolicy": "Local"})
    explains("http://172.18.0.2:%d" % local.spec.ports[0].nodePort, "spec.externalTrafficPolicy")
    explains("http://localhost:%d" % local.spec.ports[0].nodePort, "neither forwarded nor mapped")
    explains("http://172.18.0.3:8080", "no Service has the nodePort 8080")

def widgets(name = "widgets", kind = "Widget", **version):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": "v1", "served": True, "storage": True, "schema": schema} | version]
    spec = {"group": "example.com", "scope": "Namespaced", "names": {"plural": name, "kind": kind}, "versions": versions}
    return put("apiextensions.k8s.io/v1", "CustomResourceDefinition", name + ".example.com", spec)

def widget(**status):
    return put("example.com/v1", "Widget", "w", {"size": 1}, status = status)

def test_custom_resources():
    widgets()
    for kind, status in [("Ready", "False"), ("Ready", "Unknown"), ("Synced", "False"), ("Degraded", "True"), ("DatabaseConnected", "False")]:
        widget(conditions = [{"type": kind, "status": status, "reason": "NoQuorum", "message": "1 of 3"}])
        shows(None, "widget/w", kind, "NoQuorum: 1 of 3", after = "1s")
    well = [("Ready", "True"), ("Degraded", "False"), ("Progressing", "False"), ("Paused", "False"), ("Reconciling", "True")]
    is_well(widget(conditions = [{"type": kind, "status": status, "reason": "AsExpected"} for kind, status in well]))
    shows(widget(phase = "Failed", message = "no disk"), "status.phase=Failed: no disk")
    explains(widgets("gadgets"), "NamesAccepted=False", "spec.names")

def test_what_a_custom_resource_owns():
    widgets(additionalPrinterColumns = [{"name": "Phase", "type": "string", "jsonPath": ".status.phase"}])
    shows(widget(), "no controller has reported on it")
    owner = widget(phase = "Running")
    made = deployment("part", "nginx:1.91")
    made["metadata"]["ownerReferences"] = [{"apiVersion": "example.com/v1", "kind": "Widget", "name": "w", "uid": owner.metadata.uid, "controller": True}]
    apply(made)
    explains(owner, "widget/w owns deployment/part", "the tag")
    assert.contains(why(), "nginx:1.91")

def test_a_warning_lasts_until_something_says_that_it_is_over():
    def warn(obj, name):
        about = {"apiVersion": obj.apiVersion, "kind": obj.kind, "name": obj.metadata.name, "namespace": "default", "uid": obj.metadata.uid}
        put("v1", "Event", name, involvedObject = about, type = "Warning", reason = "SyncFailed", message = "no such bucket")

    widgets()
    for i, obj in enumerate([widget(), apply(configmap("c", {}))]):
        warn(obj, "e%d" % i)
        shows(obj, "SyncFailed: no such bucket")
        assert.contains(why(), "%s/%s: SyncFailed" % (obj.kind.lower(), obj.metadata.name))
        is_well(label(obj, {"bucket": "right"}))

def test_a_namespace_that_does_not_go():
    apply([namespace("shop"), configmap("held", {}, namespace = "shop")])
    patch("cm/held", {"metadata": {"finalizers": ["example.com/hold"]}}, namespace = "shop")
    delete("ns/shop", wait = False)
    explains("ns/shop", "configmap/held is held by its finalizers")

def test_eventually_explains():
    start(nginx(image = "nginx:1.91"))
    assert.fails(lambda: eventually(lambda: False, "1m"), "why:\n  pod/p: ")

def test_volumes_that_do_not_fit():
    disk(hostPath = {"path": "/d"})
    named = lambda name, size: put("v1", "PersistentVolumeClaim", name, claim(name, size, "manual")["spec"] | {"volumeName": "disk"})
    explains(named("large", "2Gi"), "has 1Gi; the claim asks for 2Gi")
    is_well(named("first", "1Gi"))
    explains(named("second", "1Gi"), "reserved for a claim default/first")
    delete("pvc/first")
    explains(patch("pv/disk", {"spec": {"persistentVolumeReclaimPolicy": "Recycle"}}), "is Failed", "Recycle")

def test_a_hook_that_delays_the_end():
    wait(start(box(lifecycle = {"preStop": {"exec": {"command": ["false"]}}})))
    delete("pod/p", wait = False)
    explains("pod/p", "FailedPreStopHook", "preStop hook runs first", after = "5s")

def test_a_daemonsets_pod_that_fails():
    sysctls = {"sysctls": [{"name": "net.core.somaxconn", "value": "9"}]}
    explains(workload("DaemonSet", template(box(), securityContext = sysctls)), "SysctlForbidden", "daemonset/w, spec.template.spec.securityContext.sysctls")

def test_an_owner_in_another_namespace():
    apply(namespace("shop"))
    owner = apply(configmap("owner", {}, namespace = "shop"))
    ref = {"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": owner.metadata.uid}
    apply({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "r", "ownerReferences": [ref]}})
    shows("clusterrole/r", "OwnerRefInvalidNamespace")

def test_a_cron_job_that_has_missed_many_runs():
    cron(suspend = True)
    explains("cronjob/c", "is suspended", after = "3h")
    explains(cron(suspend = False), "TooManyMissedTimes", "startingDeadlineSeconds", after = "0s")
    is_well("cronjob/c", after = "150s")

def test_programs_that_all_wait_for_each_other():
    names = ["s%d" % i for i in range(12)]
    for name in names:
        apply(service(name))
        start(nginx(), name = name, initContainers = [box("sleep 1d # " + " ".join([other + ":80" for other in names]), "await")])
    answer("pod/s0", ["leads back"], "30s")

def test_a_budget_over_pods_that_cannot_be_scaled():
    job(box())
    explains(put("policy/v1", "PodDisruptionBudget", "b", {"selector": {"matchLabels": {"app": "w"}}, "maxUnavailable": 1}), "SyncFailed", "minAvailable as a number")

def test_a_daemonsets_pods_on_a_node_that_was_restarted():
    workload("DaemonSet", template(nginx()))
    settle()
    stop_node("lab-worker")
    explains("ds/w", "Ready=Unknown", "bring the node lab-worker back")
    start_node("lab-worker")
    is_well("ds/w")

def test_a_preempted_pod():
    put("scheduling.k8s.io/v1", "PriorityClass", "high", value = 1000)
    large = box(resources = {"requests": {"cpu": "6"}})
    rollout_status(workload("Deployment", template(large), replicas = 2))
    start(large, priorityClassName = "high")
    explains("deploy/w", "Insufficient cpu", "free some")

def test_signing_requests():
    asked = base64.encode(x509.request(x509.key("jane"), {"CN": "jane"}))
    spec = {"request": asked, "signerName": "kubernetes.io/kube-apiserver-client", "usages": ["client auth"]}
    explains(put("certificates.k8s.io/v1", "CertificateSigningRequest", "jane", spec), "kubectl certificate approve jane")

# The situations below are modelled on public bug reports.

def env(name, key = "password", source = "db"):
    return {"name": name, "valueFrom": {"secretKeyRef": {"name": source, "key": key}}}

def mysql(password):
    apply([secret("db", {"password": password}), claim("data"), service("w", 3306)])
    probe = {"exec": {"command": ["sh", "-c", 'mysql -h127.0.0.1 -uroot -p"$MYSQL_ROOT_PASSWORD" -e "SELECT 1"']}}
    server = nginx(image = "mysql:8.0", env = [env("MYSQL_ROOT_PASSWORD")], volumeMounts = at("/var/lib/mysql"), readinessProbe = probe)
    return rollout_status(workload("Deployment", template(server, volumes = DATA), strategy = {"type": "Recreate"}))

def site(*containers, **spec):
    """A pod behind a Service, which has been asked for its front page."""
    start(*containers, **spec)
    apply(service("p"))
    wait(start(box(), name = "client"))
    sleep("30s")
    return curl("http://p/", from_pod = "client").status

def ingress(path = "/", port = 80, kind = "Prefix", **spec):
    """Installs ingress-nginx, and leads shop.example to service/p."""
    labels = {"app.kubernetes.io/name": "ingress-nginx", "app.kubernetes.io/component": "controller"}
    image = "registry.k8s.io/ingress-nginx/controller:v1.13.0"
    controller = deployment("nginx", image, labels = labels, args = ["/nginx-ingress-controller"], node_selector = {"kubernetes.io/hostname": "lab-worker"})
    controller["spec"]["template"]["spec"]["containers"][0]["ports"] = [{"containerPort": n, "hostPort": n} for n in [80, 443]]
    rbac = "rbac.authorization.k8s.io"
    subjects = [{"kind": "ServiceAccount", "name": "default", "namespace": "default"}]
    put(rbac + "/v1", "ClusterRoleBinding", "nginx", roleRef = {"apiGroup": rbac, "kind": "ClusterRole", "name": "view"}, subjects = subjects)
    put("networking.k8s.io/v1", "IngressClass", "nginx", {"controller": "k8s.io/ingress-nginx"})
    apply(controller)
    paths = [{"path": path, "pathType": kind, "backend": {"service": {"name": "p", "port": {"number": port}}}}]
    put("networking.k8s.io/v1", "Ingress", "shop", {"ingressClassName": "nginx", "rules": [{"host": "shop.example", "http": {"paths": paths}}]} | spec)
    sleep("90s")

def ask(path = "/"):
    return curl("http://172.18.0.3" + path, headers = {"Host": "shop.example"}).status

def test_report_a_database_on_a_host_path():
    disk(hostPath = {"path": "/srv/db", "type": "DirectoryOrCreate"})
    apply(claim("data", storage_class = "manual"))
    start(box("mkdir /bitnami/data && sleep 1d", volumeMounts = at("/bitnami")), volumes = DATA, securityContext = {"runAsUser": 1001, "fsGroup": 1001})
    explains("pod/p", "fsGroup does not apply")

def test_report_a_user_who_may_not_write_to_the_image():
    start(box("mkdir -p /opt/redis/tmp && sleep 1d"), securityContext = {"runAsUser": 1000640000})
    explains("pod/p", "runs as the user 1000640000")

def test_report_chown_in_an_init_container_that_is_not_root():
    apply(claim("data"))
    start(box(), initContainers = [box("chown -R 999:999 /data", "own", volumeMounts = at("/data"))], volumes = DATA, securityContext = {"runAsUser": 10000})
    explains("pod/p", "only root may")

def test_report_a_password_with_a_newline():
    mysql("pw")
    apply(secret("login", {"password": "pw\n"}))
    client = box('mysql -hw -uroot -p"$PASSWORD" -e "SELECT 1" && sleep 1d', image = "mysql:8.0", env = [env("PASSWORD", source = "login")])
    explains(start(client), "ends with a newline", "secret/login, data[password]")

def test_report_a_host_with_a_newline():
    apply([deployment("mail", "nginx"), service("mail"), secret("db", {"host": "mail\n"})])
    explains(start(box('nc -z "$HOST" 80 -v && sleep 1d', env = [env("HOST", "host")])), "ends with a newline")

def test_report_a_variable_that_is_used_before_it_is_defined():
    apply([deployment("api", "nginx"), service("api")])
    variables = [{"name": "URL", "value": "http://$(HOST)/"}, {"name": "HOST", "value": "api"}]
    explains(start(box('wget -qO- "$URL" && sleep 1d', env = variables)), "defined after", "env[0]")

def test_report_the_hosts_network_and_the_clusters_names():
    apply([deployment("etcd", "nginx"), service("etcd")])
    explains(workload("DaemonSet", template(box(command = ["ping", "etcd"]), hostNetwork = True)), "ClusterFirstWithHostNet")

def test_report_a_pod_without_labels():
    put("v1", "Pod", "influxdb", {"hostNetwork": True, "containers": [nginx()]})
    explains(apply(service("influxdb", selector = {"name": "influxdb"})), "no pods have a label like that")

def test_report_a_statefulset_that_an_upgrade_does_not_mend():
    pods = lambda script: template(nginx(), box(script, "second"))
    rollout_status(workload("StatefulSet", pods("sleep 1d")))
    workload("StatefulSet", pods("exit 1"))
    sleep("2m")
    explains(workload("StatefulSet", pods("sleep 2d")), "kubectl delete pod/w-0")

def test_report_a_configmap_over_the_web_root():
    apply(configmap("site", {"config.js": "x"}))
    assert.eq(site(nginx(volumeMounts = at("/usr/share/nginx/html")), volumes = SITE), 403)
    explains("http://p/", "has only config.js")

def test_report_an_empty_web_root():
    assert.eq(site(nginx(volumeMounts = at("/usr/share/nginx/html")), volumes = volume(hostPath = {"path": "/mnt/data"})), 403)
    explains("http://p/", "index.html lies in the volume v")

def test_report_a_file_that_is_not_on_the_node():
    config = volume(hostPath = {"path": "/root/conf/nginx.conf", "type": "File"})
    explains(start(nginx(volumeMounts = at("/etc/nginx/nginx.conf")), volumes = config), "on node/lab-worker", "ConfigMap")

def test_report_a_configmap_over_etc_nginx():
    apply(configmap("site", {"nginx.conf": "events {} http { include /etc/nginx/mime.types; }"}))
    explains(start(nginx(volumeMounts = at("/etc/nginx")), volumes = SITE), "wants /etc/nginx/mime.types", "subPath")

def test_report_a_new_password_on_old_data():
    mysql("first")
    apply(secret("db", {"password": "second"}))
    rollout_restart("deploy/w")
    explains("deploy/w", "secret/db has changed since", "the old password")

def test_report_endpoints_whose_port_has_no_name():
    address = wait(start(nginx())).status.podIP
    put("v1", "Service", "outside", {"ports": [{"name": "http", "port": 80}]})
    put("v1", "Endpoints", "outside", subsets = [{"addresses": [{"ip": address}], "ports": [{"port": 80}]}])
    explains("svc/outside", 'no port named "http"')

def test_report_a_token_that_is_not_mounted():
    explains(start(box("cat /var/run/secrets/kubernetes.io/serviceaccount/token && sleep 1d"), automountServiceAccountToken = False), "automountServiceAccountToken")

def test_report_a_subpath_that_is_not_updated():
    apply(configmap("site", {"page": "old"}))
    wait(start(box(volumeMounts = at("/page", subPath = "page")), volumes = SITE))
    sleep("1m")
    apply(configmap("site", {"page": "new"}))
    explains("pod/p", "has changed since container main started")

def test_report_a_star_in_an_ingress_path():
    site(nginx())
    ingress("/*", kind = "ImplementationSpecific")
    assert.eq(ask(), 404)
    explains("http://shop.example/", "a * is no wildcard")

def test_report_an_ingress_to_a_backend_that_speaks_tls():
    put("v1", "Service", "p", {"ports": [{"name": "https", "port": 443, "targetPort": 6443}], "selector": {"app": "p"}})
    image("secure", ports = [6443], handler = lambda request: (400, "The plain HTTP request was sent to HTTPS port", {}))
    start(nginx(image = "secure"))
    ingress(port = 443)
    assert.eq(ask(), 400)
    explains("http://shop.example/", "backend-protocol")

def test_report_a_tls_secret_without_a_certificate():
    site(nginx())
    apply(secret("tls", {"cert.pem": "x", "key.pem": "y"}))
    ingress(tls = [{"hosts": ["shop.example"], "secretName": "tls"}])
    explains("https://shop.example/", "secret/tls has no certificate")

def test_report_a_prefix_that_the_backend_does_not_have():
    site(nginx())
    ingress("/shop")
    assert.eq(ask("/shop"), 404)
    explains("http://shop.example/shop", "rewrite-target")

def test_report_no_name_server():
    site(nginx())
    scale("deploy/coredns", 0, namespace = "kube-system")
    explains(start(box("wget -qO- http://p && sleep 1d"), name = "q"), "deployment/coredns is scaled to 0")

def test_references_that_nothing_expands():
    port = [{"name": "PORT", "value": "80"}]
    explains(start(box(command = ["httpd", "-f", "-p", "$PORT"], env = port), name = "a"), "write $(PORT)")
    explains(start(box(command = ["httpd", "-f", "-p", "$(PROT)"], env = port), name = "b"), "does not set PROT")
    explains(start(box(command = ["sh", "-c", "echo", "hello"]), name = "c"), "join the items")
    apply(configmap("site", {"run.sh": "set -e\r\nsleep 1d\r\n"}))
    explains(start(box(command = ["sh", "/s/run.sh"], volumeMounts = at("/s")), name = "d", volumes = SITE), "end in CRLF")

def test_pods_that_wait_for_each_other():
    for name, other in [("a", "b"), ("b", "a")]:
        apply(service(name))
        start(nginx(), name = name, initContainers = [box("until nc -z %s 80; do sleep 2; done" % other, "await")])
    explains("pod/a", "depends on service/b", "leads back")

def test_a_name_outside_the_cluster():
    shows(start(box("wget -q https://downloads.example.com/a")), "reaches nothing outside")

def test_an_annotation_that_the_controller_refuses():
    site(nginx())
    ingress()
    is_well("ingress/shop")
    key = "nginx.ingress.kubernetes.io/whitelist-source-range"
    explains(annotate("ingress/shop", {key: "10.0.0.0/99"}), "annotation")
    is_well(annotate("ingress/shop", {key: "10.0.0.0/8"}, overwrite = True))

def test_a_certificate_for_another_host():
    site(nginx())
    key = x509.key("a")
    certificate = x509.sign(x509.request(key, dns_names = ["blog.example"]), key, time.now(), time.now() + time.hour)
    apply(secret("tls", {"tls.crt": certificate, "tls.key": key}))
    ingress(tls = [{"hosts": ["shop.example"], "secretName": "tls"}])
    explains("ingress/shop", "for blog.example, and not for shop.example")

def test_an_init_container_that_looks_up_a_missing_service():
    start(box(), initContainers = [box("until nslookup mydb.default.svc.cluster.local; do sleep 2; done", name = "wait")])
    explains("pod/p", "needs service/mydb, which does not exist")

def test_a_liveness_probe_whose_program_is_missing():
    start(box(livenessProbe = {"exec": {"command": ["curl", "localhost"]}}))
    explains("pod/p", "probe with a program that the image busybox has")

def forbid(group, resource, operation):
    put("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "frozen", {
        "matchConstraints": {"resourceRules": [{"apiGroups": [group], "apiVersions": ["*"], "operations": [operation], "resources": [resource]}]},
        "validations": [{"expression": "false", "message": "nothing changes on Fridays"}],
    })
    put("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", "frozen", {"policyName": "frozen", "validationActions": ["Deny"]})

def test_a_pod_that_its_daemonset_may_not_delete():
    workload("DaemonSet", template(nginx()))
    settle()
    forbid("", "pods", "DELETE")
    set_image("daemonset/w", {"main": "nginx:1.27"})
    answer("daemonset/w", ["FailedDelete", "nothing changes on Fridays"], "30s")

def test_an_autoscaler_that_may_not_scale():
    workload("Deployment", template(nginx(resources = {"requests": {"cpu": "100m"}})))
    forbid("apps", "deployments/scale", "UPDATE")
    put("autoscaling/v2", "HorizontalPodAutoscaler", "w", {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "w"},
        "minReplicas": 2,
        "maxReplicas": 3,
    })
    answer("hpa/w", ["nothing changes on Fridays"], "90s")

def test_a_job_that_its_cron_job_did_not_start():
    cron("sleep 1h", "0 12 * * *")
    owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": "c", "uid": get("cronjob/c").metadata.uid, "controller": True}
    pods = template(box(), restartPolicy = "Never")
    apply({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "by-hand", "ownerReferences": [owner]}, "spec": {"template": pods}})
    shows("cronjob/c", "UnexpectedJob", after = "10s")

def test_a_claim_whose_volume_has_gone_to_another():
    disk(hostPath = {"path": "/mnt/disk"})
    apply(claim("data", "1Gi", "manual"))
    settle()
    patch("pv/disk", {"spec": {"claimRef": {"name": "other", "uid": "another"}}})
    annotate("pvc/data", {"look": "again"})
    answer("pvc/data", ["Lost", "Two claims are bound to the same volume"], "30s")

def test_a_node_under_pressure():
    conditions = [{"type": "Ready", "status": "True"}, {"type": "DiskPressure", "status": "True", "reason": "KubeletHasDiskPressure"}]
    put("v1", "Node", "full", status = {"conditions": conditions})
    answer("node/full", ["DiskPressure"], "5s")

def test_a_workload_whose_pods_a_taint_has_evicted():
    workload("Deployment", template(nginx(), nodeSelector = {"kubernetes.io/hostname": "lab-worker"}))
    settle()
    taint("lab-worker", "repair=now:NoExecute")
    explains("deploy/w", "repair=now:NoExecute")
