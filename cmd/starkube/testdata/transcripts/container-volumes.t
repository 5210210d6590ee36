# Projected files, their modes and owners, and variables from other objects.
$ kubectl create cm conf --from-literal=a=1 --from-literal=b=2; kubectl create secret generic key --from-literal=id=s3; kubectl create service clusterip my-db --tcp=5432
  configmap/conf created
  secret/key created
  service/my-db created
$ kubectl apply -f - <<'EOF'
apiVersion: v1
kind: Pod
metadata: {name: p, annotations: {note: first}}
spec:
  securityContext: {runAsUser: 1000, fsGroup: 2000, supplementalGroups: [3000]}
  hostname: box
  subdomain: sub
  hostAliases: [{ip: 192.0.2.1, hostnames: [legacy]}]
  dnsConfig: {searches: [corp.example], options: [{name: ndots, value: "2"}]}
  containers:
  - name: c
    image: busybox
    command: [sh, -c, 'echo "$0"; sleep 3600', '$(CPU) $$(CPU) $(NOPE)']
    workingDir: /work
    resources: {requests: {cpu: 250m}, limits: {memory: 64Mi}}
    env:
    - {name: CPU, valueFrom: {resourceFieldRef: {resource: requests.cpu, divisor: 1m}}}
    - {name: MEM, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
    - {name: NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
    - {name: GONE, valueFrom: {configMapKeyRef: {name: none, key: x, optional: true}}}
    volumeMounts:
    - {name: all, mountPath: /all}
    - {name: all, mountPath: /one, subPath: in/a}
    - {name: work, mountPath: /work}
    - {name: work, mountPath: /mine, subPathExpr: $(NAME)}
    - {name: work, mountPath: /fixed, readOnly: true}
    - {name: maybe, mountPath: /maybe}
  volumes:
  - {name: work, emptyDir: {}}
  - {name: maybe, secret: {secretName: none, optional: true}}
  - name: all
    projected:
      defaultMode: 0400
      sources:
      - configMap: {name: conf, items: [{key: a, path: in/a, mode: 0644}]}
      - secret: {name: key}
      - downwardAPI: {items: [{path: note, fieldRef: {fieldPath: "metadata.annotations['note']"}}]}
EOF
  pod/p created
$ kubectl wait --for=condition=Ready pod/p; sleep 1; kubectl logs p
  pod/p condition met
  250 $(CPU) $(NOPE)
$ box() { kubectl exec p -- sh -c "exec 2>&1; $1"; }
$ box 'id; pwd; echo $HOME $MEM ${GONE-unset}; hostname; hostname -f; tail -1 /etc/hosts; cat /etc/resolv.conf'
  uid=1000 gid=0(root) groups=0(root),2000,3000
  /work
  / 64 unset
  box
  box.sub.default.svc.cluster.local
  192.0.2.1 legacy
  search default.svc.cluster.local svc.cluster.local cluster.local corp.example
  nameserver <ip>
  options ndots:2
$ box 'env | grep MY_DB | sort'
  MY_DB_PORT=tcp://<ip>:5432
  MY_DB_PORT_5432_TCP=tcp://<ip>:5432
  MY_DB_PORT_5432_TCP_ADDR=<ip>
  MY_DB_PORT_5432_TCP_PORT=5432
  MY_DB_PORT_5432_TCP_PROTO=tcp
  MY_DB_SERVICE_HOST=<ip>
  MY_DB_SERVICE_PORT=5432
  MY_DB_SERVICE_PORT_5432=5432
$ box 'ls /all /maybe; stat -L -c "%n %a %u %g" /all/id /all/in/a /work; readlink /all/id; cat /all/in/a /one /all/id /all/note'
  /all:
  id
  in
  note
  /maybe:
  /all/id 440 0 2000
  /all/in/a 644 0 2000
  /work 2777 0 2000
  ..data/id
  11s3first
$ box 'echo x >/mine/f; cat /work/p/f; touch /fixed/g; touch /etc/g; rm /all/id; whoami'
  x
  touch: /fixed/g: Read-only file system
  touch: /etc/g: Permission denied
  rm: can't remove '/all/id': Read-only file system
  whoami: unknown uid 1000
  command terminated with exit code 1
  [exit 1]
$ kubectl patch cm conf -p '{"data":{"a":"9"}}'; sleep 2; kubectl annotate pod p note=second --overwrite; sleep 5
  configmap/conf patched
  pod/p annotated
$ box 'cat /all/in/a /one /all/note'
  91second
