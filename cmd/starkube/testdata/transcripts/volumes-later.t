# Claims and pods wait for volumes that come later, some of which are tied to nodes.
$ set -- $(kubectl get nodes -l '!node-role.kubernetes.io/control-plane' -o jsonpath='{..labels.kubernetes\.io/hostname}'); first=$1 second=$2
$ claim() { echo "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: $1}, spec: {storageClassName: $2, accessModes: [ReadWriteOnce], resources: {requests: {storage: $3}}}}" | kubectl create -f -; }
$ volume() { echo "{apiVersion: v1, kind: PersistentVolume, metadata: {name: $1}, spec: {storageClassName: $2, accessModes: [ReadWriteOnce], capacity: {storage: $3}, hostPath: {path: /tmp}, $4}}" | kubectl create -f -; }
$ on() { echo "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: $1, values: [$2]}]}]}}"; }
$ pod() { echo "{apiVersion: v1, kind: Pod, metadata: {name: $1}, spec: {containers: [{name: c, image: 'nginx:1.27'}], volumes: [{name: v, persistentVolumeClaim: {claimName: $1}}], $2}}" | kubectl create -f -; }
$ show() { sleep 20; kubectl get pvc -o custom-columns=:.metadata.name,:.spec.volumeName --no-headers; kubectl get pods --field-selector spec.nodeName= -o name; }
$ claim a manual 5Gi; claim b manual 1Gi; pod a; pod b; volume later-small manual 1Gi; show
  persistentvolumeclaim/a created
  persistentvolumeclaim/b created
  pod/a created
  pod/b created
  persistentvolume/later-small created
  a <none>
  b later-small
  pod/a
$ volume later-large manual 5Gi; show
  persistentvolume/later-large created
  a later-large
  b later-small
$ echo '{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: later-local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}' | kubectl create -f -
  storageclass.storage.k8s.io/later-local created
$ volume later-first later-local 2Gi "$(on In $first)"; volume later-second later-local 1Gi "$(on In $second)"; volume later-not-second later-local 3Gi "$(on NotIn $second)"
  persistentvolume/later-first created
  persistentvolume/later-second created
  persistentvolume/later-not-second created
$ volume later-both later-local 4Gi "$(on In "$second, $first")"; sleep 2
  persistentvolume/later-both created
$ for name in c d e f; do claim $name later-local 1Gi; pod $name "nodeSelector: {kubernetes.io/hostname: $first}"; sleep 3; done; show
  persistentvolumeclaim/c created
  pod/c created
  persistentvolumeclaim/d created
  pod/d created
  persistentvolumeclaim/e created
  pod/e created
  persistentvolumeclaim/f created
  pod/f created
  a later-large
  b later-small
  c later-first
  d later-not-second
  e later-both
  f <none>
  pod/f
$ kubectl delete pods,pvc --all >/dev/null; kubectl delete pv later-small later-large later-first later-second later-not-second later-both >/dev/null; kubectl delete sc later-local
  storageclass.storage.k8s.io "later-local" deleted
