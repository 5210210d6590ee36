# Lifecycle hooks that fail, hang or outlast their container.
$ pod() { printf -- '---\n{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {terminationGracePeriodSeconds: 4, restartPolicy: %s, containers: [{name: c, image: "busybox:1.36", command: [sh, -c, "%s"], env: [{name: A, value: b}], lifecycle: {%s}}]}}' "$@" | kubectl apply -f - >/dev/null; }
$ events() { kubectl get events --field-selector involvedObject.name=$1 -o jsonpath='{range .items[*]}{.type} {.reason}: {.message}{"\n"}{end}' | grep -v 'Pull\|Scheduled\|Created\|Started\|BackOff' | sort -u; }
$ state() { kubectl get pod $1 -o jsonpath='{.status.phase} {.status.containerStatuses[0].state.*.reason} {.status.containerStatuses[0].state.*.exitCode}{"\n"}'; events $1; }
$ serve="trap 'echo term; exit 0' TERM; while true; do sleep 1; done"
$ pod missing Never "$serve" 'postStart: {exec: {command: [nope]}}'; pod quick Never 'sleep 1' 'postStart: {exec: {command: [sleep, "5"]}}'; pod refused Never "$serve" 'postStart: {httpGet: {port: 81}}'; pod tcp Never "$serve" 'postStart: {tcpSocket: {port: 81}}'
$ pod output Never "$serve" 'postStart: {exec: {command: [sh, -c, "echo lost; echo $A $0 > /proc/1/fd/1", "$(A)"]}}'; pod daemon Never "$serve" 'postStart: {exec: {command: [sh, -c, "sleep 1000 >/dev/null 2>&1 &"]}}'; pod again Always "$serve" 'postStart: {exec: {command: [sh, -c, "sleep 1; exit 1"]}}, preStop: {exec: {command: [sh, -c, "echo prestop > /proc/1/fd/1"]}}'; pod done Never 'sleep 2' 'preStop: {exec: {command: ["false"]}}'; pod slow Never "$serve" 'postStart: {exec: {command: [sleep, "600"]}}'; sleep 20
$ state missing
  Succeeded Completed 0
  Normal Killing: FailedPostStartHook
  Warning FailedPostStartHook: PostStartHook failed
$ state quick
  Succeeded Completed 0
  Normal Killing: FailedPostStartHook
  Warning FailedPostStartHook: PostStartHook failed
$ state refused
  Succeeded Completed 0
  Normal Killing: FailedPostStartHook
  Warning FailedPostStartHook: PostStartHook failed
$ state tcp
  Succeeded Completed 0
  Normal Killing: FailedPostStartHook
  Warning FailedPostStartHook: PostStartHook failed
$ state output; kubectl logs output
  Running
  b $(A)
$ state daemon; kubectl exec daemon -- ps | grep -c '[s]leep 1000'
  Running
  1
$ events again; kubectl logs again --previous | head -2
  Normal Killing: FailedPostStartHook
  Warning FailedPostStartHook: PostStartHook failed
  prestop
  term
$ state done
  Succeeded Completed 0
$ state slow; kubectl get pod slow -o jsonpath='{range .status.conditions[*]}{.type}={.status} {end}{"\n"}'
  Pending ContainerCreating
  PodReadyToStartContainers=False Initialized=True Ready=False ContainersReady=False PodScheduled=True
$ kubectl delete pod slow --wait=false; sleep 12; kubectl get pod slow
  pod "slow" deleted from default namespace
  NAME READY STATUS RESTARTS AGE
  slow 0/1 Terminating 0 <age>
$ pod fails Never "$serve" 'preStop: {exec: {command: ["false"]}}'; pod hangs Never "$serve" 'preStop: {exec: {command: [sleep, "100"]}}'; pod kills Never "$serve" 'preStop: {exec: {command: [sh, -c, "kill 1; sleep 3"]}}'; pod http Never "$serve" 'preStop: {httpGet: {port: 81}}'; pod nap Never "$serve" 'preStop: {sleep: {seconds: 2}}'; kubectl wait --for=condition=Ready pod fails hangs kills http nap --timeout=60s
  pod/fails condition met
  pod/hangs condition met
  pod/kills condition met
  pod/http condition met
  pod/nap condition met
$ for p in fails hangs kills http nap; do kubectl patch pod $p -p '{"metadata":{"finalizers":["example.com/keep"]}}' >/dev/null; done; kubectl delete pod fails hangs kills http nap --wait=false >/dev/null; sleep 12
$ state fails
  Succeeded Completed 0
  Normal Killing: Stopping container c
  Warning FailedPreStopHook: PreStopHook failed
$ state hangs
  Succeeded Completed 0
  Normal Killing: Stopping container c
  Warning FailedPreStopHook: PreStopHook failed
$ state kills
  Succeeded Completed 0
  Normal Killing: Stopping container c
  Warning FailedPreStopHook: PreStopHook failed
$ state http
  Succeeded Completed 0
  Normal Killing: Stopping container c
  Warning FailedPreStopHook: PreStopHook failed
$ state nap
  Succeeded Completed 0
  Normal Killing: Stopping container c
$ pod long Never true 'preStop: {sleep: {seconds: 5}}'; pod two Never true 'preStop: {sleep: {seconds: 1}, exec: {command: [a]}}'; pod none Never true 'postStart: {}'
  The Pod "long" is invalid: spec.containers[0].lifecycle.preStop.sleep: Invalid value: 5: must be non-negative and less than terminationGracePeriodSeconds (4)
  The Pod "two" is invalid: spec.containers[0].lifecycle.preStop.sleep: Forbidden: may not specify more than 1 handler type
  The Pod "none" is invalid: spec.containers[0].lifecycle.postStart: Required value: must specify a handler type
  [exit 1]
