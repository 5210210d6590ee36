# Volumes whose sources are missing, change or collide.
$ kubectl create configmap c --from-literal=a=1 --from-literal=.dot=2; kubectl create secret generic s --from-literal=a=3
  configmap/c created
  secret/s created
$ pod() { printf -- '---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {b: "x", a: "1"}, annotations: {note: "two\\nlines"}}, spec: {nodeName: lab-worker, terminationGracePeriodSeconds: 1, volumes: [{name: v, %s}], containers: [{name: c, image: "busybox:1.36", command: [sleep, "3600"], resources: {requests: {cpu: 10m}, limits: {memory: 64Mi}}, volumeMounts: [{name: v, mountPath: /v}%s]}], %s}}' "$@" | kubectl create -f - >/dev/null; }
$ events() { kubectl get events --field-selector involvedObject.name=$1,reason=FailedMount -o jsonpath='{range .items[*]}{.message}{"\n"}{end}' | grep -v 'kube-api-access\|cache' | sort -u; }
$ as() { kubectl exec $1 -- sh -c "exec 2>&1; $2"; }
$ pod both 'projected: {sources: [{configMap: {name: x}}, {secret: {name: z}}]}'; pod key 'projected: {sources: [{configMap: {name: c, items: [{key: z, path: z}]}}]}'; pod optional 'configMap: {name: later, optional: true}' ', {name: v, mountPath: /one, subPath: k}'; pod plain 'configMap: {name: c}' ', {name: v, mountPath: /new, subPath: new}'; pod same 'configMap: {name: c, items: [{key: a, path: p}, {key: .dot, path: p}]}'
  Warning: volume "v" (ConfigMap "c"): overlapping paths: "p" with "p"
$ pod down 'downwardAPI: {items: [{path: l, fieldRef: {fieldPath: metadata.labels}}, {path: an, fieldRef: {fieldPath: "metadata.annotations['"'note'"']"}}, {path: cpu, resourceFieldRef: {containerName: c, resource: requests.cpu}}, {path: mem, resourceFieldRef: {containerName: c, resource: limits.memory, divisor: 1Mi}}]}' ', {name: v, mountPath: /l, subPath: l}'; pod host 'hostPath: {path: /run/lab/group, type: DirectoryOrCreate}' '' 'securityContext: {runAsUser: 1000, fsGroup: 2000}'; pod nobody 'downwardAPI: {items: [{path: cpu, resourceFieldRef: {containerName: nope, resource: requests.cpu}}]}'; pod huge 'emptyDir: {medium: Disk}'; pod token 'projected: {sources: [{serviceAccountToken: {path: t, audience: vault, expirationSeconds: 600}}]}' '' 'automountServiceAccountToken: false'; sleep 12
$ events both
  MountVolume.SetUp failed for volume "v" : [configmap "x" not found, secret "z" not found]
$ events key
  MountVolume.SetUp failed for volume "v" : configmap references non-existent config key: z
$ events nobody
  MountVolume.SetUp failed for volume "v" : container nope not found
$ events huge
  MountVolume.SetUp failed for volume "v" : unknown storage medium "Disk"
$ as same 'cat /v/p'
  2
$ as down 'cat /v/l; echo; cat /v/an; echo; cat /v/cpu /v/mem'
  a="1"
  b="x"
  two
  lines
  164
$ as host 'stat -c "%a %u:%g" /v; touch /v/x'
  755 0:0
  touch: /v/x: Permission denied
  command terminated with exit code 1
  [exit 1]
$ as token 'ls /v; ls /var/run/secrets'
  t
  ls: /var/run/secrets: No such file or directory
  command terminated with exit code 1
  [exit 1]
$ as optional 'ls /v; stat -c %F /one'
  k
  directory
$ kubectl create configmap later --from-literal=k=1 --from-literal=j=2; kubectl patch configmap c -p '{"data":{"new":"n","a":null}}'; sleep 2; kubectl label pod optional plain down z=1; sleep 4
  configmap/later created
  configmap/c patched
  pod/optional labeled
  pod/plain labeled
  pod/down labeled
$ as optional 'ls /v; stat -c %F /one /v/k /v/j'
  j
  k
  directory
  directory
  symbolic link
$ as plain 'ls /v; stat -c %F /new /v/new; cat /v/.dot'
  new
  directory
  directory
  2
$ as down 'cat /v/l; echo; cat /l'
  a="1"
  b="x"
  z="1"
  a="1"
  b="x"
$ kubectl delete configmap c; sleep 2; kubectl label pod plain zz=1; sleep 4; as plain 'cat /v/.dot; echo'; events plain
  configmap "c" deleted from default namespace
  pod/plain labeled
  2
  MountVolume.SetUp failed for volume "v" : configmap "c" not found
$ kubectl apply -f - <<'EOF'
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  storageClassName: manual
  local: {path: /run/lab/absent}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [lab-worker]}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: disk}
spec: {storageClassName: manual, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
EOF
  persistentvolume/disk created
  persistentvolumeclaim/disk created
$ kubectl wait --for=jsonpath='{.status.phase}'=Bound pvc/disk --timeout=60s; pod local 'persistentVolumeClaim: {claimName: disk}'; sleep 6; events local
  persistentvolumeclaim/disk condition met
  MountVolume.NewMounter initialization failed for volume "disk" : path "/run/lab/absent" does not exist
