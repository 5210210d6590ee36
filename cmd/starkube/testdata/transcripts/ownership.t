# Release, the order of scaling down, ReplicationControllers, and the collection of dependents.
$ kubectl apply -f - <<'EOF'
apiVersion: v1
kind: ReplicationController
metadata: {name: old}
spec: {replicas: 2, template: {metadata: {labels: {app: old}}, spec: {containers: [{name: c, image: nginx}]}}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: set}
spec: {replicas: 3, selector: {matchExpressions: [{key: app, operator: In, values: [set, also]}]}, template: {metadata: {labels: {app: set}}, spec: {containers: [{name: c, image: nginx}]}}}
EOF
  replicationcontroller/old created
  replicaset.apps/set created
$ sleep 12; kubectl get rc,rs -o wide; kubectl describe rc old | sed '/^Events/,$d'
  NAME DESIRED CURRENT READY AGE CONTAINERS IMAGES SELECTOR
  replicationcontroller/old 2 2 2 <age> c nginx app=old
  NAME DESIRED CURRENT READY AGE CONTAINERS IMAGES SELECTOR
  replicaset.apps/set 3 3 3 <age> c nginx app in (also,set)
  Name: old
  Namespace: default
  Selector: app=old
  Labels: app=old
  Annotations: <none>
  Replicas: 2 current / 2 desired
  Pods Status: 2 Running / 0 Waiting / 0 Succeeded / 0 Failed
  Pod Template:
    Labels: app=old
    Containers:
     c:
      Image: nginx
      Port: <none>
      Host Port: <none>
      Environment: <none>
      Mounts: <none>
    Volumes: <none>
    Node-Selectors: <none>
    Tolerations: <none>
$ first=$(kubectl get pod -l app=set -o name | head -1); kubectl label $first app=out --overwrite >/dev/null; sleep 5; kubectl get pod -L app; kubectl get $first -o jsonpath='[{.metadata.ownerReferences}]'
  NAME READY STATUS RESTARTS AGE APP
  old-<id> 1/1 Running 0 <age> old
  old-<id> 1/1 Running 0 <age> old
  set-<id> 1/1 Running 0 <age> out
  set-<id> 1/1 Running 0 <age> set
  set-<id> 1/1 Running 0 <age> set
  set-<id> 1/1 Running 0 <age> set
  []
$ cheap=$(kubectl get pod -l app=set -o name | tail -1); kubectl annotate $cheap controller.kubernetes.io/pod-deletion-cost=-5 >/dev/null; kubectl scale rs set --replicas=2; sleep 4; kubectl get $cheap
  replicaset.apps/set scaled
  Error from server (NotFound): pods "set-<id>" not found
  [exit 1]
$ kubectl run extra --image=nginx --labels=app=also; sleep 4; kubectl get pod extra; kubectl get rs set -o jsonpath='{.status}'
  pod/extra created
  Error from server (NotFound): pods "extra" not found
  {"availableReplicas":2,"fullyLabeledReplicas":2,"observedGeneration":2,"readyReplicas":2,"replicas":2}
$ kubectl patch rs set -p '{"spec":{"replicas":3,"template":{"spec":{"serviceAccountName":"none"}}}}'; sleep 2; kubectl get rs set -o jsonpath='{.status.conditions[0].reason}: {.status.conditions[0].message}'
  replicaset.apps/set patched
  FailedCreate: pods "set-" is forbidden: error looking up service account default/none: serviceaccount "none" not found
$ own() { echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: $1, finalizers: [$3], ownerReferences: [$2]}}" | kubectl apply -f -; }
$ ref() { echo "{apiVersion: v1, kind: ConfigMap, name: $1, uid: $(kubectl get cm $1 -o jsonpath='{.metadata.uid}'), blockOwnerDeletion: true}"; }
$ own p; own q; own both "$(ref p), $(ref q)"; own held "$(ref p)" example.com/hold; own ghost '{apiVersion: v1, kind: ConfigMap, name: none, uid: 00000000-0000-0000-0000-000000000000}'
  configmap/p created
  configmap/q created
  configmap/both created
  configmap/held created
  configmap/ghost created
$ kubectl delete cm p --cascade=foreground --wait=false; sleep 3; kubectl get cm -o custom-columns=NAME:.metadata.name,OWNERS:.metadata.ownerReferences[*].name,FINALIZERS:.metadata.finalizers
  configmap "p" deleted from default namespace
  NAME OWNERS FINALIZERS
  both q <none>
  held p [example.com/hold]
  kube-root-ca.crt <none> <none>
  p <none> [foregroundDeletion]
  q <none> <none>
$ kubectl patch cm held -p '{"metadata":{"finalizers":null}}'; kubectl delete cm q; sleep 3; kubectl get cm -o name
  configmap/held patched
  configmap "q" deleted from default namespace
  configmap/kube-root-ca.crt
$ kubectl delete rc old --cascade=orphan; kubectl get pod -l app=old -o jsonpath='{.items[*].metadata.ownerReferences}'; kubectl get pod -l app=old
  replicationcontroller "old" deleted from default namespace
  NAME READY STATUS RESTARTS AGE
  old-<id> 1/1 Running 0 <age>
  old-<id> 1/1 Running 0 <age>
$ kubectl create ns stuck; kubectl -n stuck create cm c; kubectl -n stuck patch cm c -p '{"metadata":{"finalizers":["example.com/hold"]}}'; kubectl delete ns stuck --wait=false; sleep 12
  namespace/stuck created
  configmap/c created
  configmap/c patched
  namespace "stuck" deleted
$ kubectl get ns stuck -o jsonpath='{range .status.conditions[*]}{.type}={.status} {.reason}: {.message}{"\n"}{end}'; kubectl -n stuck create cm d; kubectl delete ns default; kubectl delete ns stuck --wait=false
  NamespaceDeletionDiscoveryFailure=False ResourcesDiscovered: All resources successfully discovered
  NamespaceDeletionGroupVersionParsingFailure=False ParsedGroupVersions: All legacy kube types successfully parsed
  NamespaceDeletionContentFailure=False ContentDeleted: All content successfully deleted, may be waiting on finalization
  NamespaceContentRemaining=True SomeResourcesRemain: Some resources are remaining: configmaps. has 1 resource instances
  NamespaceFinalizersRemaining=True SomeFinalizersRemain: Some content in the namespace has finalizers remaining: example.com/hold in 1 resource instances
  error: failed to create configmap: configmaps "d" is forbidden: unable to create new content in namespace stuck because it is being terminated
  Error from server (Forbidden): namespaces "default" is forbidden: this namespace may not be deleted
  namespace "stuck" deleted
$ kubectl -n stuck patch cm c -p '{"metadata":{"finalizers":null}}'; kubectl wait --for=delete ns/stuck --timeout=60s; kubectl get ns
  configmap/c patched
  namespace/stuck condition met
  NAME STATUS AGE
  default Active <age>
  kube-node-lease Active <age>
  kube-public Active <age>
  kube-system Active <age>
