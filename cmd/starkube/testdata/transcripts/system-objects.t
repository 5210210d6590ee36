# What a cluster puts back, what a kubelet keeps beside its Node, and warnings about ownership.
$ kubectl delete all --all; kubectl delete endpointslice kubernetes; sleep 12; kubectl get svc,endpointslices
  service "kubernetes" deleted from default namespace
  endpointslice.discovery.k8s.io "kubernetes" deleted from default namespace
  NAME TYPE CLUSTER-IP EXTERNAL-IP PORT(S) AGE
  service/kubernetes ClusterIP <ip> <none> 443/TCP <age>
  NAME ADDRESSTYPE PORTS ENDPOINTS AGE
  endpointslice.discovery.k8s.io/kubernetes IPv4 6443 172.18.0.2 <age>
$ kubectl get leases -n kube-node-lease; kubectl get csinodes; kubectl describe node lab-worker | sed -n '/^Lease/,/^Conditions/p'
  NAME HOLDER AGE
  lab-control-plane lab-control-plane <age>
  lab-worker lab-worker <age>
  lab-worker2 lab-worker2 <age>
  NAME DRIVERS AGE
  lab-control-plane 0 <age>
  lab-worker 0 <age>
  lab-worker2 0 <age>
  Lease:
    HolderIdentity: lab-worker
    AcquireTime: <unset>
    RenewTime: <time>
  Conditions:
$ kubectl cordon lab-worker; sleep 12; kubectl uncordon lab-worker; sleep 12; kubectl get events -o custom-columns=R:.reason,S:.source.component,M:.message | grep Schedulable
  node/lab-worker cordoned
  node/lab-worker uncordoned
  NodeNotSchedulable kubelet Node lab-worker status is now: NodeNotSchedulable
  NodeSchedulable kubelet Node lab-worker status is now: NodeSchedulable
$ kubectl create cm parent; kubectl create ns other; owner="{apiVersion: v1, kind: ConfigMap, name: parent, uid: $(kubectl get cm parent -o jsonpath='{.metadata.uid}')}"
  configmap/parent created
  namespace/other created
$ kubectl apply -f - <<EOF
{apiVersion: v1, kind: Secret, metadata: {name: far, namespace: other, ownerReferences: [$owner]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: wide, ownerReferences: [$owner]}}
EOF
  secret/far created
  clusterrole.rbac.authorization.k8s.io/wide created
$ sleep 4; kubectl get secrets -n other; kubectl get events -A --field-selector reason=OwnerRefInvalidNamespace -o custom-columns=N:.metadata.namespace,O:.involvedObject.name,M:.message
  No resources found in other namespace.
  N O M
  default wide ownerRef [v1/ConfigMap, namespace: , name: parent, uid: <uid>] does not exist in namespace ""
  other far ownerRef [v1/ConfigMap, namespace: other, name: parent, uid: <uid>] does not exist in namespace "other"
$ kubectl create job once --image=busybox; kubectl delete --raw /apis/batch/v1/namespaces/default/jobs/once >/dev/null
  job.batch/once created
  Warning: child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove them or set propagationPolicy=Orphan to suppress this warning
$ kubectl -n other run slow --image=busybox -- sleep 999; kubectl -n other wait --for=condition=Ready pod/slow; kubectl delete ns other --wait=false
  pod/slow created
  pod/slow condition met
  namespace "other" deleted
$ sleep 12; kubectl get ns other -o jsonpath='{range .status.conditions[*]}{.type} {.status}{"\n"}{end}'
  NamespaceDeletionDiscoveryFailure False
  NamespaceDeletionGroupVersionParsingFailure False
  NamespaceDeletionContentFailure False
  NamespaceContentRemaining False
  NamespaceFinalizersRemaining False
