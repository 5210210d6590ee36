# What holds up the start of a pod, and what becomes of one that never starts.
$ pod() { echo "{apiVersion: v1, kind: Pod, metadata: {name: $1}, spec: {$2}}" | kubectl apply -f -; }
$ pod mountdel 'containers: [{name: c, image: nginx, volumeMounts: [{name: v, mountPath: /v}]}], volumes: [{name: v, secret: {secretName: zip}}]'
  pod/mountdel created
$ pod liveonf 'restartPolicy: OnFailure, containers: [{name: c, image: nginx, livenessProbe: {exec: {command: [sh, -c, "[ -e /v/f ] || { touch /v/f; echo why; exit 1; }"]}, periodSeconds: 3, failureThreshold: 1}, volumeMounts: [{name: v, mountPath: /v}]}], volumes: [{name: v, emptyDir: {}}]'
  pod/liveonf created
$ pod postslow 'containers: [{name: a, image: nginx, lifecycle: {postStart: {exec: {command: [sleep, "999"]}}}}, {name: b, image: busybox, command: [sleep, "999"]}]'
  pod/postslow created
$ pod redirect 'containers: [{name: c, image: busybox, command: [sh, -c, "mkdir -p /w/d; exec httpd -f -h /w"], readinessProbe: {httpGet: {path: /d, port: 80}, periodSeconds: 2, initialDelaySeconds: 3}}]'
  pod/redirect created
$ pod mixed 'containers: [{name: a, image: nginx}, {name: b, image: busybox, envFrom: [{secretRef: {name: zip}}]}]'
  pod/mixed created
$ pod projmiss 'containers: [{name: c, image: nginx, volumeMounts: [{name: v, mountPath: /p}]}], volumes: [{name: v, projected: {sources: [{configMap: {name: zip}}, {secret: {name: zap}}]}}]'
  pod/projmiss created
$ pod wdfile 'restartPolicy: Never, containers: [{name: c, image: busybox, workingDir: /etc/passwd, command: [pwd]}]'
  pod/wdfile created
$ pod ro 'securityContext: {runAsUser: 1000}, containers: [{name: c, image: busybox, command: [sleep, "999"], securityContext: {readOnlyRootFilesystem: true, runAsUser: 2000}, volumeMounts: [{name: v, mountPath: /tmp}]}], volumes: [{name: v, emptyDir: {}}]'
  pod/ro created
$ pod longfq 'hostname: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa, subdomain: bbbbbbbbbbbbbbbb, setHostnameAsFQDN: true, containers: [{name: c, image: nginx}]'
  pod/longfq created
$ echo '{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: gvisor}, handler: runsc}' | kubectl apply -f -; pod rc 'runtimeClassName: gvisor, containers: [{name: c, image: nginx}]'
  runtimeclass.node.k8s.io/gvisor created
  pod/rc created
$ pod shm 'containers: [{name: a, image: busybox, command: [sh, -c, "echo shared >/dev/shm/f; sleep 999"]}, {name: b, image: busybox, command: [sleep, "999"]}]'
  pod/shm created
$ sleep 25; kubectl get pod
  NAME READY STATUS RESTARTS AGE
  liveonf 1/1 Running 1 (<age> ago) <age>
  longfq 0/1 ContainerCreating 0 <age>
  mixed 1/2 CreateContainerConfigError 0 <age>
  mountdel 0/1 ContainerCreating 0 <age>
  postslow 0/2 ContainerCreating 0 <age>
  projmiss 0/1 ContainerCreating 0 <age>
  rc 0/1 ContainerCreating 0 <age>
  redirect 0/1 Running 0 <age>
  ro 1/1 Running 0 <age>
  shm 2/2 Running 0 <age>
  wdfile 0/1 StartError 0 <age>
$ kubectl get events --field-selector type=Warning,involvedObject.kind=Pod -o custom-columns=POD:.involvedObject.name,REASON:.reason,MESSAGE:.message --no-headers | sort -u
  liveonf Unhealthy Liveness probe failed: why
  longfq FailedCreatePodSandBox Failed to create pod sandbox: failed to construct FQDN from pod hostname and cluster domain, FQDN aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.bbbbbbbbbbbbbbbb.default.svc.cluster.local is too long (64 characters is the max, 88 characters requested)
  mixed Failed Error: secret "zip" not found
  mountdel FailedMount MountVolume.SetUp failed for volume "v" : secret "zip" not found
  projmiss FailedMount MountVolume.SetUp failed for volume "v" : [configmap "zip" not found, secret "zap" not found]
  rc FailedCreatePodSandBox Failed to create pod sandbox: rpc error: code = Unknown desc = failed to get sandbox runtime: no runtime for "runsc" is configured
  redirect Unhealthy Readiness probe failed: HTTP probe failed with statuscode: 404
  wdfile Failed Error: failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: unable to start container process: error during container init: mkdir /etc/passwd: not a directory: unknown
$ kubectl exec shm -c b -- cat /dev/shm/f; kubectl exec ro -- touch /dev/shm/f
  shared
$ kubectl patch pod mountdel -p '{"metadata":{"finalizers":["example.com/hold"]}}'; kubectl delete pod mountdel --wait=false; kubectl patch pod mixed -p '{"spec":{"activeDeadlineSeconds":1}}'; sleep 8
  pod/mountdel patched
  pod "mountdel" deleted from default namespace
  pod/mixed patched
$ kubectl get pod mountdel mixed -o 'custom-columns=PHASE:.status.phase,READY:.status.conditions[?(@.type=="Ready")].reason,ENDS:.status.containerStatuses[*].state.terminated.reason'
  PHASE READY ENDS
  Failed ContainersNotReady ContainerStatusUnknown
  Failed PodFailed Completed,ContainerStatusUnknown
