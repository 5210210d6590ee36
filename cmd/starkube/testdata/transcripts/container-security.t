# Capabilities, what /proc shows of them, and pods that the kubelet or the runtime refuses.
$ pod() { echo "{apiVersion: v1, kind: Pod, metadata: {name: $1}, spec: {$2}}" | kubectl apply -f -; }
$ idle() { pod $1 "$3 containers: [{name: c, image: busybox, command: [sleep, '999'], securityContext: {$2}}]"; }
$ idle add 'capabilities: {drop: [ALL], add: [CHOWN, NET_RAW]}'; idle drop 'capabilities: {drop: [ALL]}, allowPrivilegeEscalation: false, seccompProfile: {type: RuntimeDefault}'; idle plain; idle user 'runAsUser: 1000, runAsGroup: 3000' 'securityContext: {fsGroup: 2000},'
  pod/add created
  pod/drop created
  pod/plain created
  pod/user created
$ idle sysctl '' 'securityContext: {sysctls: [{name: kernel.msgmax, value: "65536"}]},'; idle profile 'seccompProfile: {type: Localhost, localhostProfile: nope.json}'; idle secret '' 'imagePullSecrets: [{name: regcred}],'
  pod/sysctl created
  pod/profile created
  pod/secret created
$ pod powerless 'restartPolicy: Never, containers: [{name: c, image: nginx, securityContext: {capabilities: {drop: [ALL]}}}]'
  pod/powerless created
$ pod over 'restartPolicy: Never, containers: [{name: c, image: nginx, volumeMounts: [{name: v, mountPath: /etc/nginx/nginx.conf}]}], volumes: [{name: v, configMap: {name: kube-root-ca.crt}}]'
  pod/over created
$ pod tls 'containers: [{name: c, image: nginx, readinessProbe: {httpGet: {port: 80, scheme: HTTPS}, initialDelaySeconds: 5, periodSeconds: 2}}]'
  pod/tls created
$ pod shared 'shareProcessNamespace: true, containers: [{name: web, image: nginx}, {name: c, image: busybox, command: [sleep, "999"], securityContext: {capabilities: {add: [SYS_PTRACE]}}}]'
  pod/shared created
$ pod web 'containers: [{name: c, image: nginx}]'
  pod/web created
$ sleep 25; kubectl get pod
  NAME READY STATUS RESTARTS AGE
  add 1/1 Running 0 <age>
  drop 1/1 Running 0 <age>
  over 0/1 StartError 0 <age>
  plain 1/1 Running 0 <age>
  powerless 0/1 Error 0 <age>
  profile 0/1 CreateContainerError 0 <age>
  secret 1/1 Running 0 <age>
  shared 2/2 Running 0 <age>
  sysctl 0/1 SysctlForbidden 0 <age>
  tls 0/1 Running 0 <age>
  user 1/1 Running 0 <age>
  web 1/1 Running 0 <age>
$ kubectl get events --field-selector type=Warning,involvedObject.kind=Pod -o custom-columns=POD:.involvedObject.name,REASON:.reason,MESSAGE:.message --no-headers | sort -u
  over Failed Error: failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: unable to start container process: error during container init: error mounting "/var/lib/kubelet/pods/<uid>/volumes/kubernetes.io~configmap/v" to rootfs at "/etc/nginx/nginx.conf": mount /var/lib/kubelet/pods/<uid>/volumes/kubernetes.io~configmap/v:/etc/nginx/nginx.conf (via /proc/self/fd/6), flags: 0x5001: not a directory: unknown
  profile Failed Error: failed to create containerd container: cannot load seccomp profile "/var/lib/kubelet/seccomp/nope.json": open /var/lib/kubelet/seccomp/nope.json: no such file or directory
  secret FailedToRetrieveImagePullSecret Unable to retrieve some image pull secrets (regcred); attempting to pull the image may not succeed.
  sysctl SysctlForbidden forbidden sysctl: "kernel.msgmax" not allowlisted
  tls Unhealthy Readiness probe failed: Get "https://<ip>:80/": http: server gave HTTP response to HTTPS client
$ box() { kubectl exec $1 -c c -- sh -c "exec 2>&1; $2"; }
$ for p in add drop plain user; do box $p 'grep -e CapEff -e CapBnd -e NoNew -e Seccomp: -e ^Groups /proc/1/status'; done
  Groups: 0
  CapEff: 0000000000002001
  CapBnd: 0000000000002001
  NoNewPrivs: 0
  Seccomp: 0
  Groups: 0
  CapEff: 0000000000000000
  CapBnd: 0000000000000000
  NoNewPrivs: 1
  Seccomp: 2
  Groups: 0
  CapEff: 00000000a80425fb
  CapBnd: 00000000a80425fb
  NoNewPrivs: 0
  Seccomp: 0
  Groups: 2000 3000
  CapEff: 0000000000000000
  CapBnd: 00000000a80425fb
  NoNewPrivs: 0
  Seccomp: 0
$ for p in add drop plain user; do box $p 'touch /tmp/f; chmod 0 /tmp/f; cat /tmp/f; chown 5 /tmp/f; ping -c1 127.0.0.1 >/dev/null; echo $?'; done
  cat: can't open '/tmp/f': Permission denied
  0
  cat: can't open '/tmp/f': Permission denied
  chown: /tmp/f: Operation not permitted
  ping: permission denied (are you root?)
  1
  0
  cat: can't open '/tmp/f': Permission denied
  chown: /tmp/f: Operation not permitted
  ping: permission denied (are you root?)
  1
$ box user 'id; cd /var/run/secrets/kubernetes.io/serviceaccount; stat -L -c "%A %u %g" . token namespace'
  uid=1000 gid=3000 groups=2000,3000
  drwxrwsrwt 0 2000
  -rw-r----- 1000 2000
  -rw-r--r-- 0 2000
$ box shared 'pid=$(ps | awk "/nginx: maste[r]/ {print \$1}"); cat /proc/$pid/comm; grep -o "<title>.*" /proc/$pid/root/usr/share/nginx/html/index.html'
  nginx
  <title>Welcome to nginx!</title>
$ kubectl exec web -- kill 1; sleep 5; kubectl get pod web
  NAME READY STATUS RESTARTS AGE
  web 1/1 Running 1 (<age> ago) <age>
