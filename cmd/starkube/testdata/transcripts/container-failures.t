# Pods that fail in their own ways, and what logs and describe say of them.
$ pod() { echo "{apiVersion: v1, kind: Pod, metadata: {name: $1}, spec: {$2}}" | kubectl apply -f -; }
$ pod two 'containers: [{name: a, image: nginx}, {name: b, image: nginx}]'
  pod/two created
$ pod initloop 'initContainers: [{name: i, image: busybox, command: [sh, -c, "echo no; exit 1"]}], containers: [{name: c, image: nginx}]'
  pod/initloop created
$ pod side 'restartPolicy: Never, initContainers: [{name: s, image: busybox, restartPolicy: Always, command: [sh, -c, "trap \"exit 0\" TERM; while true; do sleep 1; done"]}], containers: [{name: c, image: busybox, command: [sleep, "3"]}]'
  pod/side created
$ pod nokey 'containers: [{name: c, image: nginx, env: [{name: A, valueFrom: {secretKeyRef: {name: zip, key: k}}}]}]'
  pod/nokey created
$ pod initimg 'initContainers: [{name: i, image: "busybox:missing"}], containers: [{name: c, image: nginx}]'
  pod/initimg created
$ pod post 'terminationGracePeriodSeconds: 1, restartPolicy: Never, containers: [{name: c, image: busybox, command: [sleep, "99"], lifecycle: {postStart: {exec: {command: ["false"]}}}}]'
  pod/post created
$ pod hostnet 'hostNetwork: true, nodeName: lab-worker, containers: [{name: c, image: busybox, command: [sleep, "999"]}]'
  pod/hostnet created
$ pod nonode 'nodeName: nowhere, containers: [{name: c, image: nginx}]'
  pod/nonode created
$ pod noexec 'restartPolicy: Never, containers: [{name: c, image: busybox, command: [/etc/passwd]}]'
  pod/noexec created
$ pod wd 'restartPolicy: Never, containers: [{name: c, image: busybox, workingDir: /made/up, command: [sh, -c, "pwd; touch x; ls"]}]'
  pod/wd created
$ pod tty 'containers: [{name: c, image: busybox, stdin: true, tty: true}]'
  pod/tty created
$ pod mem 'containers: [{name: c, image: busybox, command: [sleep, "999"], volumeMounts: [{name: v, mountPath: /v}]}], volumes: [{name: v, emptyDir: {medium: Memory, sizeLimit: 1Mi}}]'
  pod/mem created
$ pod noclaim 'containers: [{name: c, image: nginx, volumeMounts: [{name: v, mountPath: /v}]}], volumes: [{name: v, persistentVolumeClaim: {claimName: zip}}]'
  pod/noclaim created
$ pod nobody 'restartPolicy: Never, securityContext: {runAsUser: 65534}, containers: [{name: c, image: busybox, command: [sh, -c, "id -u; touch /x; touch /tmp/x; ls -l /tmp/x | cut -c1-10; mkdir /etc/a; echo a >/etc/passwd"]}]'
  pod/nobody created
$ sleep 30
$ kubectl get pod side nokey post hostnet noexec wd tty mem noclaim nonode nobody
  NAME READY STATUS RESTARTS AGE
  side 0/2 Completed 0 <age>
  nokey 0/1 CreateContainerConfigError 0 <age>
  post 0/1 Error 0 <age>
  hostnet 1/1 Running 0 <age>
  noexec 0/1 StartError 0 <age>
  wd 0/1 Completed 0 <age>
  tty 1/1 Running 0 <age>
  mem 1/1 Running 0 <age>
  noclaim 0/1 Pending 0 <age>
  nonode 0/1 Pending 0 <age>
  nobody 0/1 Error 0 <age>
$ kubectl get pod initloop initimg two --no-headers | awk '{print $1, $2}'
  initloop 0/1
  initimg 0/1
  two 1/2
$ kubectl logs two -c b --previous 2>&1 | grep -c 'in use'; kubectl logs initloop -c i; kubectl logs initloop; kubectl logs initimg -c i 2>&1 | cut -c1-80
  0
  no
  Defaulted container "c" out of: c, i (init)
  Error from server (BadRequest): container "c" in pod "initloop" is waiting to start: PodInitializing
  Error from server (BadRequest): container "i" in pod "initimg" is waiting to sta
$ kubectl logs wd; kubectl logs nobody; kubectl logs noclaim; kubectl exec noclaim -- ls
  /made/up
  x
  65534
  touch: /x: Permission denied
  -rw-r--r--
  mkdir: can't create directory '/etc/a': Permission denied
  sh: can't create /etc/passwd: Permission denied
  error: unable to upgrade connection: pod noclaim does not have a host assigned
  [exit 1]
$ kubectl get pod noexec -o jsonpath='{.status.containerStatuses[0].state.terminated.message}'
  failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: unable to start container process: exec: "/etc/passwd": permission denied: unknown
$ kubectl get pod post -o jsonpath='{.status.containerStatuses[0].state.terminated.exitCode} {.status.phase}'
  137 Failed
$ kubectl get pod hostnet -o jsonpath='{.status.podIP} {.status.hostIP}'; kubectl exec hostnet -- hostname >/dev/null
  172.18.0.3 172.18.0.3
$ kubectl describe pod side | grep -v -e 'Node:' -e Pulled -e 'assigned' -e 'Image ID'
  Name: side
  Namespace: default
  Priority: 0
  Service Account: default
  Start Time: <time>
  Labels: <none>
  Annotations: <none>
  Status: Succeeded
  IP: <ip>
  IPs:
    IP: <ip>
  Init Containers:
    s:
      Container ID: containerd://<digest>
      Image: busybox
      Port: <none>
      Host Port: <none>
      Command:
        sh
        -c
        trap "exit 0" TERM; while true; do sleep 1; done
      State: Terminated
        Reason: Completed
        Exit Code: 0
        Started: <time>
        Finished: <time>
      Ready: False
      Restart Count: 0
      Environment: <none>
      Mounts:
        /var/run/secrets/kubernetes.io/serviceaccount from kube-api-access-<id> (ro)
  Containers:
    c:
      Container ID: containerd://<digest>
      Image: busybox
      Port: <none>
      Host Port: <none>
      Command:
        sleep
        3
      State: Terminated
        Reason: Completed
        Exit Code: 0
        Started: <time>
        Finished: <time>
      Ready: False
      Restart Count: 0
      Environment: <none>
      Mounts:
        /var/run/secrets/kubernetes.io/serviceaccount from kube-api-access-<id> (ro)
  Conditions:
    Type Status
    PodReadyToStartContainers False
    Initialized True
    Ready False
    ContainersReady False
    PodScheduled True
  Volumes:
    kube-api-access-<id>:
      Type: Projected (a volume that contains injected data from multiple sources)
      TokenExpirationSeconds: 3607
      ConfigMapName: kube-root-ca.crt
      Optional: false
      DownwardAPI: true
  QoS Class: BestEffort
  Node-Selectors: <none>
  Tolerations: node.kubernetes.io/not-ready:NoExecute op=Exists for <age>
                               node.kubernetes.io/unreachable:NoExecute op=Exists for <age>
  Events:
    Type Reason Age From Message
    ---- ------ ---- ---- -------
    Normal Pulling <age> kubelet spec.initContainers{s}: Pulling image "busybox"
    Normal Created <age> kubelet spec.initContainers{s}: Created container: s
    Normal Started <age> kubelet spec.initContainers{s}: Started container s
    Normal Pulling <age> kubelet spec.containers{c}: Pulling image "busybox"
    Normal Created <age> kubelet spec.containers{c}: Created container: c
    Normal Started <age> kubelet spec.containers{c}: Started container c
    Normal Killing <age> kubelet spec.initContainers{s}: Stopping container s
$ kubectl describe pod nokey | sed -n '/^Containers/,/^Volumes/p'
  Containers:
    c:
      Container ID:
      Image: nginx
      Image ID:
      Port: <none>
      Host Port: <none>
      State: Waiting
        Reason: CreateContainerConfigError
      Ready: False
      Restart Count: 0
      Environment:
        A: <set to the key 'k' in secret 'zip'> Optional: false
      Mounts:
        /var/run/secrets/kubernetes.io/serviceaccount from kube-api-access-<id> (ro)
  Conditions:
    Type Status
    PodReadyToStartContainers True
    Initialized True
    Ready False
    ContainersReady False
    PodScheduled True
  Volumes:
$ kubectl get events --field-selector involvedObject.name=post -o custom-columns=R:.reason,M:.message | grep -v -e Pull -e Sched
  R M
  Created Created container: c
  Started Started container c
  FailedPostStartHook PostStartHook failed
  Killing FailedPostStartHook
$ kubectl delete pod tty --grace-period=1; kubectl delete pod mem --force
  pod "tty" deleted from default namespace
  Warning: Immediate deletion does not wait for confirmation that the running resource has been terminated. The resource may continue to run on the cluster indefinitely.
  pod "mem" force deleted from default namespace
