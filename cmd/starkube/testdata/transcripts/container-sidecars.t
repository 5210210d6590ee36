# Sidecars that crash, fail their probes or have hooks, and ephemeral containers.
$ pod() { printf -- '---\n{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {terminationGracePeriodSeconds: 2, restartPolicy: Never, initContainers: [{name: side, restartPolicy: Always, image: "busybox:1.36", command: [sh, -c, "%s"], %s}%s], containers: [{name: main, image: "busybox:1.36", command: [sh, -c, "%s"]}]}}' "$1" "$2" "$3" "$5" "$4" | kubectl apply -f - >/dev/null; }
$ events() { kubectl get events --field-selector involvedObject.name=$1 -o jsonpath='{range .items[*]}{.type} {.reason}: {.message}{"\n"}{end}' | grep -v 'Pull\|Scheduled\|Created\|Started\|BackOff\|errored' | sort -u; }
$ state() { kubectl get pod $1 --no-headers | awk '{print $2, $3}'; kubectl get pod $1 -o jsonpath='{.status.phase} {range .status.conditions[*]}{.type}={.status} {end}{"\n"}{range .status.initContainerStatuses[*]}{.name} {.ready} {.started} {.state.*.reason} {.state.*.exitCode}{"\n"}{end}'; events $1; }
$ serve="trap 'exit 3' TERM; while true; do sleep 1; done"
$ pod unready "$serve" 'readinessProbe: {exec: {command: ["false"]}, periodSeconds: 1}' 'sleep 1000'; pod dead "$serve" 'livenessProbe: {exec: {command: ["false"]}, periodSeconds: 1, failureThreshold: 2}' 'sleep 1000'; pod ends "$serve" '' 'sleep 2'; pod fails "$serve" '' 'sleep 2; exit 1'; pod init "$serve" '' true ', {name: init, image: "busybox:1.36", command: [sh, -c, "sleep 2; exit 1"]}'
$ pod hook "$serve" 'lifecycle: {postStart: {exec: {command: [sleep, "600"]}}}' true; pod stop "$serve" 'lifecycle: {preStop: {exec: {command: [sh, -c, "echo prestop > /proc/1/fd/1"]}}}' 'sleep 2'; pod waits "$serve" 'startupProbe: {exec: {command: ["false"]}, periodSeconds: 1, failureThreshold: 500}' true; pod exits 'sleep 3' '' 'sleep 1000'; sleep 22
$ state unready
  1/2 Running
  Running PodReadyToStartContainers=True Initialized=True Ready=False ContainersReady=False PodScheduled=True
  side false true
  Warning Unhealthy: Readiness probe failed:
$ events dead; kubectl get pod dead -o jsonpath='{.status.phase}{"\n"}'
  Normal Killing: Init container side failed liveness probe
  Warning Unhealthy: Liveness probe failed:
  Running
$ state ends
  0/2 Completed
  Succeeded PodReadyToStartContainers=False Initialized=True Ready=False ContainersReady=False PodScheduled=True
  side false false Error 3
  Normal Killing: Stopping container side
$ state fails
  0/2 Error
  Failed PodReadyToStartContainers=False Initialized=True Ready=False ContainersReady=False PodScheduled=True
  side false false Error 3
  Normal Killing: Stopping container side
$ state init
  0/2 Init:Error
  Failed PodReadyToStartContainers=False Initialized=False Ready=False ContainersReady=False PodScheduled=True
  side false false Error 3
  init false false Error 1
  Normal Killing: Stopping container side
$ state hook
  0/2 Init:0/1
  Pending PodReadyToStartContainers=False Initialized=False Ready=False ContainersReady=False PodScheduled=True
  side false false PodInitializing
$ state stop; kubectl logs stop -c side
  0/2 Completed
  Succeeded PodReadyToStartContainers=False Initialized=True Ready=False ContainersReady=False PodScheduled=True
  side false false Error 3
  Normal Killing: Stopping container side
  prestop
$ state waits
  0/2 Init:0/1
  Pending PodReadyToStartContainers=True Initialized=False Ready=False ContainersReady=False PodScheduled=True
  side false false
  Warning Unhealthy: Startup probe failed:
$ kubectl get pod exits -o jsonpath='{.status.phase} {.status.initContainerStatuses[0].lastState.terminated.reason} {.status.conditions[?(@.type=="Initialized")].status}{"\n"}'
  Running Completed True
$ debug() { kubectl debug $1 -q --profile=general --image=${3:-busybox:1.36} -c $2 "${@:4}"; sleep 2; kubectl annotate pod $1 $2=1 >/dev/null; sleep 3; kubectl get pod $1 -o jsonpath="{range .status.ephemeralContainerStatuses[?(@.name=='$2')]}{.ready} {.started} {.restartCount} {.state.*.reason} {.state.*.exitCode} {.state.*.message}{end}" | sed 's/ImagePullBackOff.*\|ErrImagePull.*/pull/'; echo; }
$ debug waits early '' -- echo hi; kubectl logs waits -c early
  false 0 Completed 0
  hi
$ debug waits unborn '' --target=main -- echo hi
  false 0 CreateContainerConfigError unable to find target container main
$ debug ends late '' -- echo hi; kubectl logs ends -c late
  Error from server (BadRequest): container "late" in pod "ends" is not available
  [exit 1]
$ debug unready nope '' -- nope
  false 0 StartError 128 failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: unable to start container process: exec: "nope": executable file not found in $PATH: unknown
$ debug unready pull busybox:missing -- true
  false 0 pull
$ debug unready side2 '' --target=side -- sh -c 'ls /proc/1/root/var/run/secrets; env | grep -c KUBERNETES_SERVICE_HOST; hostname; exit 2'; kubectl logs unready -c side2
  false 0 Error 2
  kubernetes.io
  1
  unready
$ debug unready main '' -- true
  The Pod "unready" is invalid: spec.ephemeralContainers[3].name: Duplicate value: "main"
$ kubectl get pod unready --no-headers | awk '{print $2, $3, $4}'; kubectl logs unready 2>&1
  1/2 Running 0
  Defaulted container "main" out of: main, nope (ephem), pull (ephem), side2 (ephem), side (init)
$ kubectl run vol --image=busybox:1.36 --overrides='{"spec":{"volumes":[{"name":"e","emptyDir":{}}]}}' -- sleep 1000; kubectl wait --for=condition=Ready pod/vol --timeout=60s; echo '{"volumeMounts":[{"name":"e","mountPath":"/e"}]}' > m.json; debug vol mounts '' --custom=m.json -- stat -c %a /e; kubectl logs vol -c mounts
  pod/vol created
  pod/vol condition met
  false 0 Completed 0
  777
