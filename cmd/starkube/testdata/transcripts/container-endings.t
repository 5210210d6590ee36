# How containers end, and what their status then says.
$ pod() { printf -- '---\n{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {terminationGracePeriodSeconds: 2, restartPolicy: Never, volumes: [{name: e, emptyDir: {}}], containers: [{name: c, image: "busybox:1.36", command: [sh, -c, "%s"], %s}], %s}}' "$@" | kubectl apply -f - >/dev/null; }
$ state() { kubectl get pod $1 -o jsonpath='{.status.phase} {.status.containerStatuses[0].state.*.reason} {.status.containerStatuses[0].state.*.exitCode} {.status.containerStatuses[0].state.*.message}{"\n"}' | sed 's/failed to create containerd task.*container process: //; s,/run/[^ ]*/rootfs,ROOT,; s,"/[^ ]*/pods/[^ ]*",SOURCE,'; kubectl logs $1 2>&1; }
$ events() { kubectl get events --field-selector involvedObject.name=$1 -o jsonpath='{range .items[*]}{.type} {.reason}: {.message}{"\n"}{end}' | grep -v 'Pull\|Scheduled\|Created\|Started\|BackOff' | sort -u; }
$ pod background 'sleep 100 & echo bye'; pod selfkill 'kill -9 $$; kill 1; echo alive'; pod big 'exit 256'; pod message 'echo why > /data/end; exit 1' 'terminationMessagePath: /data/end, volumeMounts: [{name: e, mountPath: /data}]'; pod dollars 'echo $$(A) $(A) $(B) $$$$ | cut -c1-12' 'env: [{name: A, value: one}]'; pod pipe 'set -o pipefail; yes | head -1'; pod readonly 'true' 'terminationMessagePath: /data/end, volumeMounts: [{name: e, mountPath: /data, readOnly: true}]'
$ pod dotted 'env | grep a.b; sh -c env | grep -c a.b' 'env: [{name: a.b, value: c}]'; pod stdin 'read x; echo $?'; pod twice 'ls /a /b' 'volumeMounts: [{name: e, mountPath: /a}, {name: e, mountPath: /a/}, {name: e, mountPath: /b}]'; pod propagation true 'volumeMounts: [{name: e, mountPath: /a, mountPropagation: HostToContainer}]'; pod workdir 'pwd; stat -c "%a %u" .; touch x' 'workingDir: /new/dir, securityContext: {runAsUser: 1000}'; pod group 'id' 'securityContext: {runAsGroup: 5}'; pod shared 'echo $$$$ | grep -c ^1$; cat /proc/1/comm | wc -l' '' 'shareProcessNamespace: true'
  error: error parsing STDIN: error converting YAML to JSON: yaml: line 2: found character that cannot start any token
$ pod probe 'sleep 100' 'livenessProbe: {exec: {command: ["cat /tmp/ok"]}, periodSeconds: 1, failureThreshold: 1}'; pod slowprobe 'sleep 100' 'readinessProbe: {exec: {command: [sleep, "3"]}, periodSeconds: 2}'; pod deadline 'sleep 100' 'lifecycle: {preStop: {exec: {command: [sh, -c, "echo prestop > /proc/1/fd/1"]}}}' 'activeDeadlineSeconds: 8'; pod instant 'echo done' 'lifecycle: {postStart: {exec: {command: [sh, -c, "sleep 1; echo hi"]}}}'; pod quoted 'sleep 100' 'lifecycle: {postStart: {exec: {command: ["/bin/sh -c true"]}}}'; pod local 'sleep 100' 'lifecycle: {postStart: {httpGet: {host: localhost, port: 81}}}'; sleep 25
$ state background
  Succeeded Completed 0
  bye
$ state selfkill
  Succeeded Completed 0
  sh: invalid number '$'
  alive
$ state big
  Succeeded Completed 0
$ state message
  Failed Error 1 why
$ state dollars
  Succeeded Completed 0
  sh: A: not found
  sh: B: not found
  one 1
$ state pipe
  Failed Error 141
  y
$ state readonly
  Failed StartError 128 error during container init: error mounting SOURCE to rootfs at "/data/end": open ROOT/data/end: read-only file system: unknown
$ state dotted
  Failed Error 1
  0
$ state stdin
  Succeeded Completed 0
  1
$ state twice
  Succeeded Completed 0
  /a:
  /b:
$ state propagation
  Succeeded Completed 0
$ state workdir
  Error from server (NotFound): pods "workdir" not found
  error: error from server (NotFound): pods "workdir" not found in namespace "default"
  [exit 1]
$ state group
  Succeeded Completed 0
  uid=0(root) gid=5 groups=5
$ state shared
  Succeeded Completed 0
  0
  1
$ state probe; events probe | cut -c1-90 | grep -v combined | sort -u
  Running
  Warning Unhealthy: Liveness probe errored and resulted in unknown state: rpc error: code =
$ state slowprobe; events slowprobe
  Running
  Warning Unhealthy: Readiness probe failed: command timed out: "sleep 3" timed out after <age>
$ state deadline; events deadline
  Failed Error 137
  prestop
  Normal DeadlineExceeded: Pod was active on the node longer than the specified deadline
  Normal Killing: Stopping container c
$ state instant; events instant
  Succeeded Completed 0
  done
  Normal Killing: FailedPostStartHook
  Warning FailedPostStartHook: PostStartHook failed
$ state quoted; events quoted
  Failed Error 137
  Normal Killing: FailedPostStartHook
  Warning FailedPostStartHook: PostStartHook failed
$ state local; events local
  Failed Error 137
  Normal Killing: FailedPostStartHook
  Warning FailedPostStartHook: PostStartHook failed
