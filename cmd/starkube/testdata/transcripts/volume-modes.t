# The modes and owners of what the kubelet writes, and subPaths that meet links.
$ kubectl create configmap c --from-literal=a=1 --from-literal=b=2; kubectl create secret generic s --from-literal=a=3
  configmap/c created
  secret/s created
$ cat > p.yaml <<'EOF'
apiVersion: v1
kind: Pod
metadata: {name: grouped, labels: {x: "1"}}
spec:
  terminationGracePeriodSeconds: 1
  securityContext: {runAsUser: 1000, fsGroup: 2000}
  containers:
  - name: main
    image: busybox:1.36
    command: [sleep, "3600"]
    volumeMounts:
    - {name: p, mountPath: /p}
    - {name: d, mountPath: /d}
    - {name: c, mountPath: /c}
    - {name: m, mountPath: /m}
    - {name: c, mountPath: /one, subPath: deep}
    - {name: m, mountPath: /two, subPath: x/y}
    - {name: o, mountPath: /o}
  volumes:
  - name: p
    projected:
      defaultMode: 0500
      sources:
      - configMap: {name: c}
      - secret: {name: s}
      - downwardAPI: {items: [{path: in/name, mode: 0604, fieldRef: {fieldPath: metadata.name}}]}
      - serviceAccountToken: {path: token}
  - {name: d, downwardAPI: {defaultMode: 0400, items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}}
  - {name: c, configMap: {name: c, defaultMode: 0, items: [{key: a, path: deep/er/a, mode: 0777}, {key: b, path: b}]}}
  - {name: m, emptyDir: {medium: Memory}}
  - {name: o, secret: {secretName: absent, optional: true}}
EOF
$ kubectl apply -f p.yaml; sed 's/grouped/plain/; s/, fsGroup: 2000//' p.yaml | kubectl apply -f -; sed 's/grouped/root/; /securityContext/d' p.yaml | kubectl apply -f -; kubectl wait --for=condition=Ready pod --all --timeout=60s
  pod/grouped created
  pod/plain created
  pod/root created
  pod/grouped condition met
  pod/plain condition met
  pod/root condition met
$ for p in grouped plain root; do kubectl exec $p -- stat -L -c '%n %a %u:%g' /p /p/..data /p/a /p/in /p/in/name /p/token /d /d/labels /c /c/b /c/deep/er /c/deep/er/a /one /m /m/x /two /o; done
  /p 3777 0:2000
  /p/..data 2755 0:2000
  /p/a 540 0:2000
  /p/in 2755 0:2000
  /p/in/name 644 0:2000
  /p/token 640 1000:2000
  /d 3777 0:2000
  /d/labels 440 0:2000
  /c 2777 0:2000
  /c/b 440 0:2000
  /c/deep/er 2755 0:2000
  /c/deep/er/a 777 0:2000
  /one 2755 0:2000
  /m 3777 0:2000
  /m/x 3777 0:2000
  /two 3777 0:2000
  /o 3777 0:2000
  /p 1777 0:0
  /p/..data 755 0:0
  /p/a 500 0:0
  /p/in 755 0:0
  /p/in/name 604 0:0
  /p/token 600 1000:0
  /d 1777 0:0
  /d/labels 400 0:0
  /c 777 0:0
  /c/b 0 0:0
  /c/deep/er 755 0:0
  /c/deep/er/a 777 0:0
  /one 755 0:0
  /m 1777 0:0
  /m/x 1777 0:0
  /two 1777 0:0
  /o 1777 0:0
  /p 1777 0:0
  /p/..data 755 0:0
  /p/a 500 0:0
  /p/in 755 0:0
  /p/in/name 604 0:0
  /p/token 500 0:0
  /d 1777 0:0
  /d/labels 400 0:0
  /c 777 0:0
  /c/b 0 0:0
  /c/deep/er 755 0:0
  /c/deep/er/a 777 0:0
  /one 755 0:0
  /m 1777 0:0
  /m/x 1777 0:0
  /two 1777 0:0
  /o 1777 0:0
$ kubectl exec grouped -- stat -c '%N %a %u:%g' /p/a /p/in
  '/p/a' -> '..data/a' 777 0:2000
  '/p/in' -> '..data/in' 777 0:2000
$ kubectl exec root -- sh -c 'exec 2>&1; cat /p/a; echo; ls /o; touch /p/a /p/new; mkdir /c/x; mkdir -p /c/deep; rm /c/b; chown 1 /c/b; mv /c/b /c/z; ln -s a /c/l; cp /c/b /c/z'
  3
  touch: /p/a: Read-only file system
  touch: /p/new: Read-only file system
  mkdir: can't create directory '/c/x': Read-only file system
  rm: can't remove '/c/b': Read-only file system
  chown: /c/b: Read-only file system
  mv: can't rename '/c/b': Read-only file system
  ln: /c/l: Read-only file system
  cp: can't create '/c/z': Read-only file system
  command terminated with exit code 1
  [exit 1]
$ kubectl exec root -- sh -c 'exec 2>&1; cd /tmp; cp -r /d r; cp -rL /d l; cp -a /c/deep/ a; cp /c/* .; stat -c "%n %F %a" r/labels l/labels a/er/a b; cp -p /p/in/name n; stat -c %a n; cp -v n n2; cp -u n n3; cp n n; cp -rT a t; ls t; mv -n n2 n3; ls n*'
  cp: omitting directory '/c/deep'
  r/labels symbolic link 777
  l/labels regular file 400
  a/er/a regular file 777
  b regular file 0
  604
  'n' -> 'n2'
  cp: 'n' and 'n' are the same file
  er
  n
  n2
  n3
$ kubectl exec plain -- sh -c 'exec 2>&1; id; cat /d/labels; /p/a; mkdir /x; chmod 700 /m; chown 1000 /m; chown 1000:1000 /two; touch /m/f; chgrp 5 /m/f; rmdir /m/x; rm -rf /two; test -w /c || echo no; test -x /p/a || echo no'
  uid=1000 gid=0(root) groups=0(root)
  cat: can't open '/d/labels': Permission denied
  sh: /p/a: Permission denied
  mkdir: can't create directory '/x': Permission denied
  chmod: /m: Operation not permitted
  chown: /m: Operation not permitted
  chown: /two: Operation not permitted
  chgrp: /m/f: Operation not permitted
  rmdir: '/m/x': Operation not permitted
  rm: can't remove '/two': Permission denied
  no
$ kubectl exec grouped -- sh -c 'exec 2>&1; id; umask; umask 027; mkdir /m/d; touch /m/f; echo > /m/g; stat -c "%n %a %u:%g" /m/d /m/f /m/g; grep Umask /proc/self/status; chmod g+s /m/f; stat -c %a /m/f; chmod -v 600 /m/f'
  uid=1000 gid=0(root) groups=0(root),2000
  0022
  /m/d 2750 1000:2000
  /m/f 640 1000:2000
  /m/g 640 1000:2000
  Umask: 0027
  2640
  mode of '/m/f' changed to 0600 (rw-------)
$ kubectl apply -f - <<'EOF'
apiVersion: v1
kind: Pod
metadata: {name: links}
spec:
  terminationGracePeriodSeconds: 1
  volumes: [{name: e, emptyDir: {}}]
  initContainers:
  - {name: init, image: "busybox:1.36", command: [sh, -c, "cd /e; mkdir real; echo old > real/f; ln -s real in; ln -s /nowhere out; echo old > file"], volumeMounts: [{name: e, mountPath: /e}]}
  containers:
  - {name: a, image: "busybox:1.36", command: [sleep, "3600"], volumeMounts: [{name: e, mountPath: /in, subPath: in}, {name: e, mountPath: /e}, {name: e, mountPath: /file, subPath: file}]}
  - {name: b, image: "busybox:1.36", command: [sleep, "3600"], volumeMounts: [{name: e, mountPath: /out, subPath: out}]}
EOF
  pod/links created
$ kubectl wait --for=jsonpath='{.status.containerStatuses[0].ready}'=true pod/links --timeout=60s; sleep 2; kubectl get pod links -o jsonpath='{.status.containerStatuses[1].state}{"\n"}'
  pod/links condition met
  {"waiting":{"message":"failed to create subPath directory for volumeMount \"e\" of container \"b\"","reason":"CreateContainerConfigError"}}
$ kubectl exec links -c a -- sh -c 'cat /in/f; echo more >> /e/file; cat /file; echo new > /e/n; mv /e/n /e/file; cat /file; mv /e/real /e/moved; ls /in'
  old
  old
  more
  old
  more
  f
