# Extended resources, the status that a kubelet keeps, and a nominated pod that is tried again.
$ pod() { echo "{apiVersion: v1, kind: Pod, metadata: {name: $1, labels: {$2}}, spec: {terminationGracePeriodSeconds: 1, containers: [{name: c, image: nginx, resources: {limits: {$4}}}], $3}}" | kubectl apply -n ${NS:-default} -f - >/dev/null; }
$ where() { sleep 2; kubectl get pod "$@" --no-headers -o 'custom-columns=NAME:.metadata.name,NODE:.spec.nodeName,WHY:.status.conditions[?(@.type=="PodScheduled")].message'; }
$ one='example.com/dongle: 1'
$ pod early '' '' "$one"
$ kubectl patch node lab-worker --subresource=status --type=json -p '[{"op":"add","path":"/status/capacity/example.com~1dongle","value":"3"}]'
  node/lab-worker patched
$ kubectl wait --for=condition=Ready pod/early --timeout=60s
  pod/early condition met
$ pod prepared '' 'initContainers: [{name: i, image: busybox, command: ["true"], resources: {limits: {example.com/dongle: 2}}}]' "$one"
$ pod late '' '' "$one"
$ where prepared late
  prepared lab-worker <none>
  late <none> 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 Insufficient example.com/dongle. no new claims to deallocate, preemption: 0/3 nodes are available: 1 No preemption victims found for incoming pod, 2 Preemption is not helpful for scheduling.
$ kubectl delete pod prepared late early
  pod "prepared" deleted from default namespace
  pod "late" deleted from default namespace
  pod "early" deleted from default namespace
$ echo '{apiVersion: v1, kind: Pod, metadata: {name: slow}, spec: {terminationGracePeriodSeconds: 25, containers: [{name: c, image: busybox, command: [sleep, "999"], resources: {limits: {example.com/dongle: 2}}}]}}' | kubectl apply -f -
  pod/slow created
$ pod quick '' '' "$one"
$ kubectl wait --for=condition=Ready pod --all >/dev/null
$ for p in 10 20; do kubectl create priorityclass p$p --value=$p; done
  priorityclass.scheduling.k8s.io/p10 created
  priorityclass.scheduling.k8s.io/p20 created
$ pod first '' 'priorityClassName: p10' 'example.com/dongle: 3'
$ sleep 5; where first
  first <none> 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 Insufficient example.com/dongle. no new claims to deallocate, preemption: not eligible due to a terminating pod on the nominated node.
$ pod second '' 'priorityClassName: p20' 'example.com/dongle: 3'
$ sleep 3; kubectl get pod first second --no-headers -o custom-columns=:.metadata.name,:.status.nominatedNodeName
  first <none>
  second lab-worker
$ kubectl wait --for=condition=Ready pod/second --timeout=60s
  pod/second condition met
$ kubectl delete pod first second
  pod "first" deleted from default namespace
  pod "second" deleted from default namespace
$ kubectl patch node lab-worker --subresource=status --type=json -p '[{"op":"remove","path":"/status/capacity/example.com~1dongle"}]'
  node/lab-worker patched
$ sleep 12; kubectl get node lab-worker -o jsonpath='[{.status.allocatable.example\.com/dongle}]{"\n"}'
  []
