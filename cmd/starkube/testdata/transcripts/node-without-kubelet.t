# Nodes that have no kubelet: one never reports, and one reports once.
$ show() { kubectl get node $1 -o jsonpath='{range .status.conditions[*]}{.type} {.status} {.reason} {.message}{"\n"}{end}'; kubectl get node $1 -o jsonpath='{range .spec.taints[*]}{.key}:{.effect}{"\n"}{end}' | sort; }
$ report() { kubectl patch node once --subresource=status -p "{\"status\":{\"conditions\":[{\"type\":\"Ready\",\"status\":\"$1\",\"reason\":\"ByHand\",\"lastHeartbeatTime\":\"2020-01-01T00:00:0$2Z\"},{\"type\":\"DiskPressure\",\"status\":\"$3\"}]}}"; }
$ ready() { kubectl get pod web -o jsonpath='{.status.phase} {range .status.conditions[*]}{.type}={.status} {end}{"\n"}'; }
$ for n in never once; do echo "{apiVersion: v1, kind: Node, metadata: {name: $n}}" | kubectl create -f -; done
  node/never created
  node/once created
$ report True 1 True; sleep 7
  node/once patched
$ show never; show once
  Ready True ByHand
  DiskPressure True
  node.kubernetes.io/disk-pressure:NoSchedule
$ kubectl run web --image=nginx --overrides='{"spec":{"nodeName":"once"}}'
  pod/web created
$ kubectl patch pod web --subresource=status -p '{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"},{"type":"ContainersReady","status":"True"}]}}'
  pod/web patched
$ sleep 30; kubectl get node never once --no-headers | awk '{print $1, $2}'
  never Unknown
  once Ready
$ sleep 50; kubectl get node never once --no-headers | awk '{print $1, $2}'
  never NotReady
  once NotReady
$ show never; show once; ready
  Ready Unknown NodeStatusNeverUpdated Kubelet never posted node status.
  MemoryPressure Unknown NodeStatusNeverUpdated Kubelet never posted node status.
  DiskPressure Unknown NodeStatusNeverUpdated Kubelet never posted node status.
  PIDPressure Unknown NodeStatusNeverUpdated Kubelet never posted node status.
  node.kubernetes.io/unreachable:NoExecute
  node.kubernetes.io/unreachable:NoSchedule
  Ready Unknown NodeStatusUnknown Kubelet stopped posting node status.
  DiskPressure Unknown NodeStatusUnknown Kubelet stopped posting node status.
  MemoryPressure Unknown NodeStatusNeverUpdated Kubelet never posted node status.
  PIDPressure Unknown NodeStatusNeverUpdated Kubelet never posted node status.
  node.kubernetes.io/unreachable:NoExecute
  node.kubernetes.io/unreachable:NoSchedule
  Running Ready=False ContainersReady=True
$ kubectl get events --no-headers -o custom-columns=:.involvedObject.name,:.type,:.reason,:.source.component,:.message | grep -E '^(never|once|web) ' | sort
  never Normal RegisteredNode node-controller Node never event: Registered Node never in Controller
  once Normal NodeNotReady node-controller Node once status is now: NodeNotReady
  once Normal RegisteredNode node-controller Node once event: Registered Node once in Controller
  web Warning NodeNotReady node-controller Node is not ready
$ report False 2 False; sleep 12; show once
  node/once patched
  Ready False ByHand Kubelet stopped posting node status.
  DiskPressure False NodeStatusUnknown Kubelet stopped posting node status.
  MemoryPressure Unknown NodeStatusNeverUpdated Kubelet never posted node status.
  PIDPressure Unknown NodeStatusNeverUpdated Kubelet never posted node status.
  node.kubernetes.io/not-ready:NoExecute
  node.kubernetes.io/not-ready:NoSchedule
$ kubectl delete pod web --wait=false; sleep 2; ready
  pod "web" deleted from default namespace
  Running Ready=False ContainersReady=True
$ kubectl patch pod web -p '{"metadata":{"labels":{"a":"b"}}}'
  pod/web patched
$ kubectl taint node once node.kubernetes.io/out-of-service=nodeshutdown:NoExecute
  node/once tainted
$ sleep 24; kubectl get pod
  No resources found in default namespace.
$ report True 3 False; sleep 7; show once
  node/once patched
  Ready True ByHand Kubelet stopped posting node status.
  DiskPressure False NodeStatusUnknown Kubelet stopped posting node status.
  MemoryPressure Unknown NodeStatusNeverUpdated Kubelet never posted node status.
  PIDPressure Unknown NodeStatusNeverUpdated Kubelet never posted node status.
  node.kubernetes.io/out-of-service:NoExecute
$ kubectl delete node never; sleep 7
  node "never" deleted
$ kubectl get events --field-selector reason=RemovingNode --no-headers -o custom-columns=:.message
  Node never event: Removing Node never from Controller
