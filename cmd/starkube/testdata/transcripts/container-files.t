# What scripts do to mounted files, and how the tools then fail.
$ kubectl create configmap app --from-literal=app.conf='port=80' --from-literal=run.sh='echo ran $1'
  configmap/app created
$ kubectl apply -f - <<'EOF'
apiVersion: v1
kind: Pod
metadata: {name: box}
spec:
  terminationGracePeriodSeconds: 1
  volumes: [{name: app, configMap: {name: app}}, {name: data, emptyDir: {}}, {name: small, emptyDir: {medium: Memory, sizeLimit: 1Mi}}]
  containers:
  - name: root
    image: busybox:1.36
    command: [sleep, "3600"]
    volumeMounts: &mounts [{name: app, mountPath: /app}, {name: app, mountPath: /etc/app.conf, subPath: app.conf}, {name: data, mountPath: /data}, {name: small, mountPath: /small}]
  - {name: user, image: "busybox:1.36", command: [sleep, "3600"], volumeMounts: *mounts, securityContext: {runAsUser: 1001, runAsGroup: 1001, readOnlyRootFilesystem: true}}
  - {name: bare, image: "busybox:1.36", command: [sleep, "3600"], volumeMounts: *mounts, securityContext: {capabilities: {drop: [ALL]}}}
EOF
  pod/box created
$ kubectl wait --for=condition=Ready pod/box --timeout=60s; as() { kubectl exec box -c $1 -- sh -c "exec 2>&1; $2" 2>/dev/null; }
  pod/box condition met
$ as root 'sed -i s/80/81/ /app/app.conf' | sed "s/conf....../conf/"
  sed: can't create temp file '/app/app.conf': Read-only file system
$ as root 'sed -i s/local/x/ /etc/hosts' | sed "s/hosts....../hosts/"
  sed: can't move '/etc/hosts' to '/etc/hosts': Device or resource busy
$ as root 'echo a > /tmp/a; cp /tmp/a /etc/app.conf; cp -f /tmp/a /etc/resolv.conf; cat /etc/resolv.conf | head -1'
  cp: can't create '/etc/app.conf': Read-only file system
  a
$ as root 'mv /tmp/a /etc/app.conf; ls /tmp'
  mv: can't rename '/tmp/a': Device or resource busy
  a
$ as root 'ln -sf /tmp/x /etc/app.conf; rm -rf /data; rmdir /data; mv /data /old'
  ln: /etc/app.conf: File exists
  rm: can't remove '/data': Device or resource busy
  rmdir: '/data': Device or resource busy
  mv: can't rename '/data': Device or resource busy
  [exit 1]
$ as root 'cp -r /app/* /data; ls -l /data | cut -c1-10; cat /data/app.conf'
  total 0
  lrwxrwxrwx
  lrwxrwxrwx
  cat: can't open '/data/app.conf': No such file or directory
  [exit 1]
$ as root 'rm /data/*; cp -rL /app/. /data; ls -A /data | grep -v 20; find /app -type f | wc -l; find -L /app -maxdepth 1 -type f | sort'
  ..data
  app.conf
  run.sh
  2
  /app/app.conf
  /app/run.sh
$ as root '. /app/run.sh a; sh /app/run.sh b; /app/run.sh c; echo $?; for f in /app/*.conf; do [ -f $f ] && [ -L $f ] && echo $f; done'
  ran a
  ran b
  sh: /app/run.sh: Permission denied
  126
  /app/app.conf
$ as root 'test -w /app/app.conf && echo writable; echo x | tee /app/app.conf; echo x >> /app/app.conf'
  writable
  tee: /app/app.conf: Read-only file system
  x
  sh: can't create /app/app.conf: Read-only file system
  [exit 1]
$ as root 'mkdir -p /data/db/sub; touch /data/db/f; chmod 700 /data/db; chown -R 999:999 /data/db; stat -c "%a %u" /data/db/f'
  644 999
$ as user 'ls /data/db; cat /data/db/f; cd /data/db; rm -rf /data/db; mkdir -p /data/db/x; chmod 777 /data; chown -R 1001 /data/db'
  ls: can't open '/data/db': Permission denied
  cat: can't open '/data/db/f': Permission denied
  sh: cd: line 0: can't cd to /data/db: Permission denied
  mkdir: can't create directory '/data/db/x': Permission denied
  chmod: /data: Operation not permitted
  chown: /data/db: Permission denied
  [exit 1]
$ as user 'mktemp; touch /tmp/x; mkdir -p /var/cache/app; echo x > /x; mktemp -p /data | cut -c1-10; mktemp -d /data/t.XXXXXX | cut -c1-8'
  mktemp: (null): Read-only file system
  touch: /tmp/x: Read-only file system
  mkdir: can't create directory '/var/cache/': Read-only file system
  sh: can't create /x: Read-only file system
  /data/tmp.
  /data/t.
$ as user 'cp -pL /app/app.conf /data/own; echo $?; stat -c %u /data/own; cat <<E'$'\n''doc'$'\n''E'
  cp: can't preserve ownership of '/data/own': Operation not permitted
  0
  1001
  doc
$ as bare 'ls /data/db; chown 5 /data; touch /data/own; echo x > /data/own; chmod 600 /data/own; rm /data/own; echo $?'
  ls: can't open '/data/db': Permission denied
  chown: /data: Operation not permitted
  touch: /data/own: Permission denied
  sh: can't create /data/own: Permission denied
  chmod: /data/own: Operation not permitted
  0
$ as root 'dd if=/dev/zero of=/small/f bs=1k count=2000 2>&1 | head -1; echo x > /small/g; rm /small/f; echo x > /small/g; echo $?'
  dd: error writing '/small/f': No space left on device
  sh: write error: No space left on device
  0
$ as root 'sh -c "kill \$\$"; echo $?; timeout 1 sleep 5; echo $?'
  Terminated
  143
  Terminated
  143
$ as root 'sh -c "kill -9 \$\$"; echo $?'
  Killed
  137
$ as root 'cd /data; rm -f nope; mkdir a; mkdir a; ls -d a; readlink -f /app/app.conf | cut -c1-7; touch a/b/c; cat a; ls nope'
  mkdir: can't create directory 'a': File exists
  a
  /app/..
  touch: a/b/c: No such file or directory
  cat: read error: Is a directory
  ls: nope: No such file or directory
  [exit 1]
$ as root 'grep -c /data /proc/mounts; mount | grep -c " /app "; ls /dev/termination-log; stat -c %a /dev/shm /dev/termination-log /etc/hosts'
  1
  1
  /dev/termination-log
  1777
  666
  644
