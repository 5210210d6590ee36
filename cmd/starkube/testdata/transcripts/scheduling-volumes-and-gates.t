# Scheduling gates, other schedulers, and volumes that tie a pod to a node.
$ pod() { echo "{apiVersion: v1, kind: Pod, metadata: {name: $1, labels: {$2}}, spec: {terminationGracePeriodSeconds: 1, containers: [{name: c, image: nginx, resources: {limits: {$4}}}], $3}}" | kubectl apply -n ${NS:-default} -f - >/dev/null; }
$ where() { sleep 2; kubectl get pod "$@" --no-headers -o 'custom-columns=NAME:.metadata.name,NODE:.spec.nodeName,WHY:.status.conditions[?(@.type=="PodScheduled")].message'; }
$ pod gated '' 'schedulingGates: [{name: example.com/a}, {name: example.com/b}]'
$ pod foreign '' 'schedulerName: other'
$ where gated foreign; kubectl get pod
  gated <none> Scheduling is blocked due to non-empty scheduling gates
  foreign <none> <none>
  NAME READY STATUS RESTARTS AGE
  foreign 0/1 Pending 0 <age>
  gated 0/1 SchedulingGated 0 <age>
$ kubectl patch pod gated --type=json -p '[{"op":"remove","path":"/spec/schedulingGates/0"},{"op":"add","path":"/spec/nodeSelector","value":{"kubernetes.io/hostname":"lab-worker2"}}]'
  pod/gated patched
$ where gated
  gated <none> Scheduling is blocked due to non-empty scheduling gates
$ kubectl patch pod gated --type=json -p '[{"op":"remove","path":"/spec/schedulingGates"}]'
  pod/gated patched
$ where gated
  gated lab-worker2 <none>
$ volume() { echo "{apiVersion: v1, kind: PersistentVolume, metadata: {name: $1, labels: {$2}}, spec: {storageClassName: $1, capacity: {storage: 1Gi}, accessModes: [$3], hostPath: {path: /mnt}, $4}}" | kubectl apply -f -; echo "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: $1}, spec: {storageClassName: $1, accessModes: [$3], resources: {requests: {storage: 1Gi}}}}" | kubectl apply -f -; sleep 1; }
$ mounts() { echo "volumes: [{name: v, persistentVolumeClaim: {claimName: $1}}]"; }
$ volume pinned '' ReadWriteOnce 'nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [lab-worker]}]}]}}'
  persistentvolume/pinned created
  persistentvolumeclaim/pinned created
$ pod follows '' "$(mounts pinned)"
$ pod torn '' "nodeSelector: {kubernetes.io/hostname: lab-worker2}, $(mounts pinned)"
$ where follows torn
  follows lab-worker <none>
  torn <none> 0/3 nodes are available: 1 node(s) didn't match PersistentVolume's node affinity, 1 node(s) didn't match Pod's node affinity/selector, 1 node(s) had untolerated taint(s). no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
$ kubectl label node lab-worker topology.kubernetes.io/zone=a; kubectl label node lab-worker2 topology.kubernetes.io/zone=b
  node/lab-worker labeled
  node/lab-worker2 labeled
$ volume zonal 'topology.kubernetes.io/zone: b__c' ReadWriteOnce
  persistentvolume/zonal created
  persistentvolumeclaim/zonal created
$ pod zoned '' "$(mounts zonal)"
$ pod astray '' "nodeSelector: {kubernetes.io/hostname: lab-worker}, $(mounts zonal)"
$ where zoned astray
  zoned lab-worker2 <none>
  astray <none> 0/3 nodes are available: 1 node(s) didn't match Pod's node affinity/selector, 1 node(s) had no available volume zone, 1 node(s) had untolerated taint(s). no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
$ volume single '' ReadWriteOncePod
  persistentvolume/single created
  persistentvolumeclaim/single created
$ pod holder '' "nodeSelector: {kubernetes.io/hostname: lab-worker}, $(mounts single)"; sleep 1
$ pod second '' "$(mounts single)"
$ where holder second
  holder lab-worker <none>
  second <none> 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod. no new claims to deallocate, preemption: 0/3 nodes are available: 1 Preemption is not helpful for scheduling, 2 No preemption victims found for incoming pod.
$ kubectl delete pod holder; kubectl wait --for=condition=Ready pod/second
  pod "holder" deleted from default namespace
  pod/second condition met
