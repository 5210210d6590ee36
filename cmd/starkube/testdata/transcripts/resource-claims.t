# Dynamic resource allocation on a cluster that has no driver.
$ kubectl apply -f - <<'EOF'
apiVersion: v1
kind: Pod
metadata: {name: shared}
spec:
  containers: [{name: main, image: busybox, command: [sleep, "3600"]}]
  resourceClaims: [{name: gpu, resourceClaimName: gpu}]
---
apiVersion: v1
kind: Pod
metadata: {name: own}
spec:
  containers: [{name: main, image: busybox, command: [sleep, "3600"]}]
  resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]
EOF
  pod/shared created
  pod/own created
$ sleep 3; kubectl get pods -o custom-columns=:.metadata.name,:.status.phase,:.status.conditions
  own Pending <none>
  shared Pending <none>
$ kubectl get events --field-selector involvedObject.kind=Pod --no-headers -o custom-columns=:.source.component,:.reason,:.involvedObject.name,:.message
  resource_claim FailedResourceClaimCreation own PodResourceClaim gpu: resource claim template "gpu": resourceclaimtemplate.resource.k8s.io "gpu" not found
$ kubectl apply -f - <<'EOF'
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: gpu}
spec:
  devices: {requests: [{name: one, exactly: {deviceClassName: gpu.example.com}}]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpu}
spec:
  metadata: {labels: {team: a}}
  spec:
    devices: {requests: [{name: any, firstAvailable: [{name: large, deviceClassName: gpu.example.com}]}]}
EOF
  resourceclaim.resource.k8s.io/gpu created
  resourceclaimtemplate.resource.k8s.io/gpu created
$ sleep 15; kubectl get pods -o custom-columns=:.metadata.name,:.status.phase,:.status.conditions[0].message
  own Pending 0/3 nodes are available: request any/large: device class gpu.example.com does not exist. no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
  shared Pending 0/3 nodes are available: request one: device class gpu.example.com does not exist. no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
$ kubectl get resourceclaims
  NAME STATE AGE
  gpu pending <age>
  own-gpu-<id> pending <age>
$ kubectl get resourceclaims -l team=a -o jsonpath='{.items[0].metadata.annotations} {.items[0].metadata.ownerReferences}{"\n"}'
  {"resource.kubernetes.io/pod-claim-name":"gpu"} [{"apiVersion":"v1","blockOwnerDeletion":true,"controller":true,"kind":"Pod","name":"own","uid":"<uid>"}]
$ kubectl get pod own -o jsonpath='{.status.resourceClaimStatuses}{"\n"}'
  [{"name":"gpu","resourceClaimName":"own-gpu-<id>"}]
$ kubectl apply -f - <<'EOF'
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.example.com}
spec: {}
EOF
  deviceclass.resource.k8s.io/gpu.example.com created
$ sleep 15; kubectl get pods -o custom-columns=:.metadata.name,:.status.phase,:.status.conditions[0].message
  own Pending 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 cannot allocate all claims. still not schedulable, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
  shared Pending 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 cannot allocate all claims. still not schedulable, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
$ kubectl delete pod own; sleep 3; kubectl get resourceclaims
  pod "own" deleted from default namespace
  NAME STATE AGE
  gpu pending <age>
