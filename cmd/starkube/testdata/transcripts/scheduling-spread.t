# Topology spread: skew, minDomains, the inclusion policies and matchLabelKeys.
$ pod() { echo "{apiVersion: v1, kind: Pod, metadata: {name: $1, labels: {$2}}, spec: {terminationGracePeriodSeconds: 1, containers: [{name: c, image: nginx, resources: {limits: {$4}}}], $3}}" | kubectl apply -n ${NS:-default} -f - >/dev/null; }
$ where() { sleep 2; kubectl get pod "$@" --no-headers -o 'custom-columns=NAME:.metadata.name,NODE:.spec.nodeName,WHY:.status.conditions[?(@.type=="PodScheduled")].message'; }
$ spread() { echo "topologySpreadConstraints: [{topologyKey: zone, labelSelector: {matchLabels: {app: a}}, $1}]"; }
$ hard='maxSkew: 1, whenUnsatisfiable: DoNotSchedule'
$ pod unzoned 'app: a' "$(spread "$hard")"
$ where unzoned
  unzoned <none> 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 node(s) didn't match pod topology spread constraints (missing required label). no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
$ kubectl delete pod unzoned
  pod "unzoned" deleted from default namespace
$ kubectl label node lab-worker zone=x; kubectl label node lab-worker2 zone=y
  node/lab-worker labeled
  node/lab-worker2 labeled
$ pod x1 'app: a, version: v1' 'nodeName: lab-worker'
$ pod y1 'app: a, version: v1' "$(spread "$hard")"
$ where y1
  y1 lab-worker2 <none>
$ pod three 'app: a' "$(spread "$hard, minDomains: 3")"
$ where three
  three <none> 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 node(s) didn't match pod topology spread constraints. no new claims to deallocate, preemption: 0/3 nodes are available: 1 Preemption is not helpful for scheduling, 2 No preemption victims found for incoming pod.
$ kubectl delete pod three
  pod "three" deleted from default namespace
# The tainted node is a third, empty zone unless taints are honoured.
$ kubectl label node lab-control-plane zone=z
  node/lab-control-plane labeled
$ pod blocked 'app: a' "$(spread "$hard")"
$ where blocked
  blocked <none> 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 node(s) didn't match pod topology spread constraints. no new claims to deallocate, preemption: 0/3 nodes are available: 1 Preemption is not helpful for scheduling, 2 No preemption victims found for incoming pod.
$ kubectl delete pod blocked
  pod "blocked" deleted from default namespace
$ pod x2 'app: a, version: v1' 'nodeName: lab-worker'
$ pod y2 'app: a, version: v1' "$(spread "$hard, nodeTaintsPolicy: Honor")"
$ pod honours 'app: a' "nodeSelector: {zone: x}, $(spread "$hard")"
$ pod ignores 'app: a' "nodeSelector: {zone: x}, $(spread "$hard, nodeAffinityPolicy: Ignore")"
$ where y2 honours ignores
  y2 lab-worker2 <none>
  honours lab-worker <none>
  ignores <none> 0/3 nodes are available: 1 node(s) didn't match Pod's node affinity/selector, 1 node(s) didn't match pod topology spread constraints, 1 node(s) had untolerated taint(s). no new claims to deallocate, preemption: 0/3 nodes are available: 1 No preemption victims found for incoming pod, 2 Preemption is not helpful for scheduling.
$ pod soft 'app: a' "$(spread "maxSkew: 1, whenUnsatisfiable: ScheduleAnyway")"
$ where soft
  soft lab-worker2 <none>
$ pod next 'app: a, version: v2' "nodeSelector: {zone: x}, $(spread "$hard, nodeAffinityPolicy: Ignore, matchLabelKeys: [version]")"
$ where next
  next lab-worker <none>
$ kubectl get pod next -o jsonpath='{.spec.topologySpreadConstraints}{"\n"}'
  [{"labelSelector":{"matchExpressions":[{"key":"version","operator":"In","values":["v2"]}],"matchLabels":{"app":"a"}},"matchLabelKeys":["version"],"maxSkew":1,"nodeAffinityPolicy":"Ignore","topologyKey":"zone","whenUnsatisfiable":"DoNotSchedule"}]
