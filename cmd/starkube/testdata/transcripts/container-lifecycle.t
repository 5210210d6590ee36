# Hooks, signals, termination messages, deadlines and shared processes.
$ pod() { echo "{apiVersion: v1, kind: Pod, metadata: {name: $1}, spec: {$2}}" | kubectl apply -f -; }
$ pod hooks 'containers: [{name: c, image: busybox, command: [sh, -c, "trap \"cat /tmp/stop; echo term; exit 0\" TERM; while true; do sleep 1; done"], lifecycle: {postStart: {exec: {command: [sh, -c, "echo started >/tmp/start"]}}, preStop: {exec: {command: [sh, -c, "echo stopping >/tmp/stop"]}}}}]'
  pod/hooks created
$ pod words 'restartPolicy: Never, containers: [{name: a, image: busybox, command: [sh, -c, "echo -n bye >/dev/termination-log; exit 2"]}, {name: b, image: busybox, terminationMessagePolicy: FallbackToLogsOnError, command: [sh, -c, "echo logged; exit 3"]}]'
  pod/words created
$ pod overdue 'activeDeadlineSeconds: 5, terminationGracePeriodSeconds: 1, containers: [{name: c, image: busybox, command: [sleep, "999"]}]'
  pod/overdue created
$ pod shared 'shareProcessNamespace: true, containers: [{name: a, image: busybox, command: [sleep, "777"]}, {name: b, image: busybox, command: [sleep, "888"]}]'
  pod/shared created
$ pod gated 'readinessGates: [{conditionType: example.com/open}], containers: [{name: c, image: nginx}]'
  pod/gated created
$ pod slow 'terminationGracePeriodSeconds: 1, restartPolicy: Never, containers: [{name: c, image: busybox, command: [sleep, "999"], startupProbe: {tcpSocket: {port: 81}, periodSeconds: 1}}]'
  pod/slow created
$ pod retry 'restartPolicy: OnFailure, containers: [{name: c, image: busybox, command: [sh, -c, "[ -e /v/f ] || { touch /v/f; exit 1; }"], volumeMounts: [{name: v, mountPath: /v}]}], volumes: [{name: v, emptyDir: {}}]'
  pod/retry created
$ sleep 25
$ kubectl get pod -o custom-columns=NAME:.metadata.name,PHASE:.status.phase,REASON:.status.reason,RESTARTS:.status.containerStatuses[0].restartCount,EXIT:.status.containerStatuses[*].state.terminated.exitCode
  NAME PHASE REASON RESTARTS EXIT
  gated Running <none> 0 <none>
  hooks Running <none> 0 <none>
  overdue Failed DeadlineExceeded 0 137
  retry Succeeded <none> 1 0
  shared Running <none> 0 <none>
  slow Failed <none> 0 137
  words Failed <none> 0 2,3
$ kubectl get pod words -o jsonpath='{.status.containerStatuses[*].state.terminated.message}'
  bye logged
$ kubectl get pod gated -o jsonpath='{range .status.conditions[*]}{.type}={.status} {.reason} {.message}{"\n"}{end}'
  PodReadyToStartContainers=True
  Initialized=True
  Ready=False ReadinessGatesNotReady corresponding condition of pod readiness gate "example.com/open" does not exist.
  ContainersReady=True
  PodScheduled=True
$ kubectl get events --field-selector involvedObject.name=slow,reason=Killing -o custom-columns=MESSAGE:.message
  MESSAGE
  Stopping container c
$ kubectl exec shared -c a -- ps | grep -o 'sleep [78][78]*' | sort
  sleep 777
  sleep 888
$ kubectl exec hooks -- cat /tmp/start
  started
$ kubectl patch pod hooks -p '{"metadata":{"finalizers":["example.com/hold"]}}'; kubectl delete pod hooks --wait=false; sleep 6
  pod/hooks patched
  pod "hooks" deleted from default namespace
$ kubectl get pod hooks -o jsonpath='{.status.phase} {.status.containerStatuses[0].state.terminated.exitCode}'
  Succeeded 0
$ kubectl set image pod/gated c=nginx:1.27; sleep 8
  pod/gated image updated
$ kubectl get pod gated -o jsonpath='{.status.containerStatuses[0].image} {.status.containerStatuses[0].restartCount} {.status.containerStatuses[0].lastState.terminated.reason}'
  docker.io/library/nginx:1.27 1 Completed
