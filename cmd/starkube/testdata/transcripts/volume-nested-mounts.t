# Mounts inside mounts, and mounts over files.
$ kubectl create configmap a --from-literal=a.conf=A --from-literal=b.conf=B; kubectl create secret generic s --from-literal=key=K; kubectl create configmap none
  configmap/a created
  secret/s created
  configmap/none created
$ pod() { printf '{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {restartPolicy: Never, volumes: [{name: a, configMap: {name: a}}, {name: s, secret: {secretName: s}}, {name: e, emptyDir: {}}, {name: f, emptyDir: {}}, {name: none, configMap: {name: none}}], containers: [{name: c, image: "busybox:1.36", command: [sh, -c, "exec 2>&1; %s"], volumeMounts: [%s], %s}]}}' "$@" | sed '1s/^/---\n/' | kubectl apply -f - >/dev/null; }
$ ended() { for i in {1..40}; do kubectl get pod $1 -o jsonpath='{.status.containerStatuses[0].state}' | grep -q 'terminated\|Error' && break; sleep 1; done; kubectl get pod $1 -o jsonpath='{.status.containerStatuses[0].state.*.reason} {.status.containerStatuses[0].state.*.message}{"\n"}' | sed 's/failed to create containerd task.*container process: //; s,/run/reference/[^ ]*/pods/,/var/lib/kubelet/pods/,g; s,/run/[^ ]*/rootfs,ROOT,'; kubectl logs $1; }
$ pod dirs 'ls /m /m/s; cat /m/s/key; echo; ls /other' '{name: s, mountPath: /m/s}, {name: a, mountPath: /m}, {name: a, mountPath: /other}'
$ pod infile 'ls /m; cat /m/key' '{name: a, mountPath: /m}, {name: s, mountPath: /m/key, subPath: key}'
$ pod overkey 'ls /m; cat /m/a.conf; echo; cat /m/b.conf' '{name: a, mountPath: /m}, {name: s, mountPath: /m/a.conf, subPath: key}'
$ pod dirkey 'ls /m/a.conf' '{name: a, mountPath: /m}, {name: e, mountPath: /m/a.conf}'
$ pod scratch 'ls -A /other /other/d; stat -c \"%n %F %a\" /other/d /other/key; rm -r /m/d; mv /m/key /m/k; cat /m/key' '{name: e, mountPath: /m}, {name: f, mountPath: /m/d}, {name: s, mountPath: /m/key, subPath: key}, {name: e, mountPath: /other}'
$ pod frozen 'touch /m/d/x /m/y; ls /m/d' '{name: e, mountPath: /m, readOnly: true}, {name: f, mountPath: /m/d}'
$ pod secrets 'ls /var/run/secrets /var/run/secrets/kubernetes.io' '{name: s, mountPath: /var/run/secrets}'
$ pod varrun 'ls /var/run' '{name: e, mountPath: /var/run}'
$ pod etc 'ls /etc' '{name: a, mountPath: /etc}'
$ pod etcs 'ls /etc' '{name: e, mountPath: /etc}'
$ pod passwd true '{name: a, mountPath: /etc/passwd}'
$ pod belowfile true '{name: e, mountPath: /etc/passwd/x}'
$ pod tmp true '{name: a, mountPath: /tmp, subPath: a.conf}'
$ pod hosts 'cat /etc/hosts /etc/resolv.conf' '{name: a, mountPath: /etc/hosts, subPath: a.conf}, {name: a, mountPath: /etc/resolv.conf, subPath: b.conf}'
$ pod hostsdir 'ls /etc/hosts' '{name: a, mountPath: /etc/hosts}'
$ pod bin true '{name: e, mountPath: /bin}'
$ pod root true '{name: a, mountPath: /}'
$ pod proc true '{name: e, mountPath: /proc/x}'
$ pod relative 'ls /data /m' '{name: a, mountPath: data}, {name: s, mountPath: /m/}'
$ pod work 'pwd; ls /m' '{name: a, mountPath: /m}' 'workingDir: /m/new'
$ pod workfile pwd '{name: a, mountPath: /m}' 'workingDir: /m/a.conf'
$ pod rootfs 'ls /new/m; touch /new/x /new/e/x' '{name: a, mountPath: /new/m}, {name: e, mountPath: /new/e}' 'securityContext: {readOnlyRootFilesystem: true}'
$ pod subkey 'ls /m' '{name: a, mountPath: /m, subPath: a.conf/x}'
$ pod subdata 'ls /m; cat /n' '{name: a, mountPath: /m, subPath: ..data}, {name: a, mountPath: /n, subPath: ./a.conf}'
$ pod subdot 'ls /m' '{name: a, mountPath: /m, subPath: .}'
$ pod subnone 'stat -c \"%F %a\" /m /n; ls /w' '{name: none, mountPath: /m, subPath: x}, {name: s, mountPath: /n, subPath: z}, {name: s, mountPath: /w}'
$ pod expr 'ls -R /w' '{name: e, mountPath: /m, subPathExpr: "$(A)/$(B)"}, {name: e, mountPath: /w}, {name: e, mountPath: /n, subPath: "$(A)"}' 'env: [{name: A, value: one}, {name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]'
$ pod exprnone true '{name: e, mountPath: /m, subPathExpr: "$(Z)/$(A)/$(Y)"}' 'env: [{name: A, value: ""}]'
$ pod exprabs true '{name: e, mountPath: /m, subPathExpr: "$(A)"}' 'env: [{name: A, value: /abs}]'
$ pod exprup true '{name: e, mountPath: /m, subPathExpr: "$(A)"}' 'env: [{name: A, value: ../x}]'
$ ended dirs
  Completed
  /m:
  a.conf
  b.conf
  s
  /m/s:
  key
  K
  a.conf
  b.conf
  s
$ ended infile
  StartError error during container init: error mounting "/var/lib/kubelet/pods/<uid>/volume-subpaths/s/c/1" to rootfs at "/m/key": mount /var/lib/kubelet/pods/<uid>/volume-subpaths/s/c/1:/m/key (via /proc/self/fd/6), flags: 0x5001: not a directory: unknown
$ ended overkey
  StartError error during container init: error mounting "/var/lib/kubelet/pods/<uid>/volume-subpaths/s/c/1" to rootfs at "/m/a.conf": mount /var/lib/kubelet/pods/<uid>/volume-subpaths/s/c/1:/m/a.conf (via /proc/self/fd/6), flags: 0x5001: not a directory: unknown
$ ended dirkey
  Completed
$ ended scratch
  Completed
  /other:
  d
  key
  /other/d:
  /other/d directory 755
  /other/key regular empty file 755
  rm: can't remove '/m/d': Device or resource busy
  mv: can't rename '/m/key': Device or resource busy
  K
$ ended frozen
  StartError error during container init: error mounting "/var/lib/kubelet/pods/<uid>/volumes/kubernetes.io~empty-dir/f" to rootfs at "/m/d": mkdir ROOT/m/d: read-only file system: unknown
$ ended secrets
  Completed
  /var/run/secrets:
  key
  kubernetes.io
  /var/run/secrets/kubernetes.io:
  serviceaccount
$ ended varrun
  Completed
  secrets
$ ended etc
  StartError error during container init: error mounting "/var/lib/kubelet/pods/<uid>/etc-hosts" to rootfs at "/etc/hosts": open ROOT/etc/hosts: read-only file system: unknown
$ ended etcs
  Completed
  hostname
  hosts
  resolv.conf
$ ended passwd
  StartError error during container init: error mounting "/var/lib/kubelet/pods/<uid>/volumes/kubernetes.io~configmap/a" to rootfs at "/etc/passwd": mount /var/lib/kubelet/pods/<uid>/volumes/kubernetes.io~configmap/a:/etc/passwd (via /proc/self/fd/6), flags: 0x5001: not a directory: unknown
$ ended belowfile
  StartError error during container init: error mounting "/var/lib/kubelet/pods/<uid>/volumes/kubernetes.io~empty-dir/e" to rootfs at "/etc/passwd/x": open o_path procfd: open ROOT/etc/passwd/x: not a directory: unknown
$ ended tmp
  StartError error during container init: error mounting "/var/lib/kubelet/pods/<uid>/volume-subpaths/a/c/0" to rootfs at "/tmp": mount /var/lib/kubelet/pods/<uid>/volume-subpaths/a/c/0:/tmp (via /proc/self/fd/6), flags: 0x5001: not a directory: unknown
$ ended hosts
  Completed
  AB
$ ended hostsdir
  Completed
  a.conf
  b.conf
$ ended bin
  StartError exec: "sh": executable file not found in $PATH: unknown
$ ended root
  StartError error during container init: error mounting "/var/lib/kubelet/pods/<uid>/etc-hosts" to rootfs at "/etc/hosts": mkdir ROOT/etc: read-only file system: unknown
$ ended proc
  StartError error during container init: error mounting "/var/lib/kubelet/pods/<uid>/volumes/kubernetes.io~empty-dir/e" to rootfs at "/proc/x": "ROOT/proc/x" cannot be mounted because it is inside /proc: unknown
$ ended relative
  Completed
  /data:
  a.conf
  b.conf
  /m:
  key
$ ended work
  StartError error during container init: mkdir /m/new: read-only file system: unknown
$ ended workfile
  StartError error during container init: mkdir /m/a.conf: not a directory: unknown
$ ended rootfs
  Error
  a.conf
  b.conf
  touch: /new/x: Read-only file system
$ ended subkey
  CreateContainerConfigError failed to prepare subPath for volumeMount "a" of container "c"
  Error from server (BadRequest): container "c" in pod "subkey" is waiting to start: CreateContainerConfigError
  [exit 1]
$ ended subdata
  Completed
  a.conf
  b.conf
  A
$ ended subdot
  Completed
  a.conf
  b.conf
$ ended subnone
  Completed
  directory 777
  directory 1777
  key
  z
$ ended expr
  Completed
  /w:
  $(A)
  one
  /w/$(A):
  /w/one:
  expr
  /w/one/expr:
$ ended exprnone
  CreateContainerConfigError missing value for A, Y, Z
  Error from server (BadRequest): container "c" in pod "exprnone" is waiting to start: CreateContainerConfigError
  [exit 1]
$ ended exprabs
  CreateContainerConfigError error SubPath `/abs` must not be an absolute path
  Error from server (BadRequest): container "c" in pod "exprabs" is waiting to start: CreateContainerConfigError
  [exit 1]
$ ended exprup
  CreateContainerConfigError unable to provision SubPath `../x`: must not contain '..'
  Error from server (BadRequest): container "c" in pod "exprup" is waiting to start: CreateContainerConfigError
  [exit 1]
