# Preemption: which pods go, what the scheduler says, and what a budget changes.
$ pod() { echo "{apiVersion: v1, kind: Pod, metadata: {name: $1, labels: {$2}}, spec: {terminationGracePeriodSeconds: 1, containers: [{name: c, image: nginx, resources: {limits: {$4}}}], $3}}" | kubectl apply -n ${NS:-default} -f - >/dev/null; }
$ where() { sleep 2; kubectl get pod "$@" --no-headers -o 'custom-columns=NAME:.metadata.name,NODE:.spec.nodeName,WHY:.status.conditions[?(@.type=="PodScheduled")].message'; }
$ for n in lab-worker lab-worker2; do kubectl patch node $n --subresource=status --type=merge -p '{"status":{"capacity":{"example.com/slot":"2"},"allocatable":{"example.com/slot":"2"}}}'; done
  node/lab-worker patched
  node/lab-worker2 patched
$ for p in 10 20 30 100; do kubectl create priorityclass p$p --value=$p; done
  priorityclass.scheduling.k8s.io/p10 created
  priorityclass.scheduling.k8s.io/p20 created
  priorityclass.scheduling.k8s.io/p30 created
  priorityclass.scheduling.k8s.io/p100 created
$ kubectl create priorityclass polite --value=1000 --preemption-policy=Never
  priorityclass.scheduling.k8s.io/polite created
$ one='example.com/slot: 1'; on() { echo "nodeSelector: {kubernetes.io/hostname: $1}, priorityClassName: $2"; }
$ pod a10 'app: guarded' "$(on lab-worker p10)" "$one"; pod a30 '' "$(on lab-worker p30)" "$one"
$ pod b20 '' "$(on lab-worker2 p20)" "$one"; pod b30 '' "$(on lab-worker2 p30)" "$one"
$ kubectl wait --for=condition=Ready pod --all >/dev/null
$ pod polite '' 'priorityClassName: polite' "$one"
$ pod equal '' 'priorityClassName: p10' "$one"
$ pod wide '' 'priorityClassName: p20' 'example.com/slot: 2'
$ pod vast '' 'priorityClassName: p100' 'example.com/slot: 3'
$ where polite equal wide vast
  polite <none> 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 Insufficient example.com/slot. no new claims to deallocate, preemption: not eligible due to preemptionPolicy=Never.
  equal <none> 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 Insufficient example.com/slot. no new claims to deallocate, preemption: 0/3 nodes are available: 1 Preemption is not helpful for scheduling, 2 No preemption victims found for incoming pod.
  wide <none> 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 Insufficient example.com/slot. no new claims to deallocate, preemption: 0/3 nodes are available: 1 Insufficient example.com/slot, 1 No preemption victims found for incoming pod, 1 Preemption is not helpful for scheduling.
  vast <none> 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 Insufficient example.com/slot. no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
$ kubectl delete pod polite equal wide vast
  pod "polite" deleted from default namespace
  pod "equal" deleted from default namespace
  pod "wide" deleted from default namespace
  pod "vast" deleted from default namespace
# The budget spares the least important pod, and the finalizer keeps the victim in sight.
$ kubectl create pdb guarded --selector=app=guarded --min-available=1; sleep 2
  poddisruptionbudget.policy/guarded created
$ kubectl patch pod b20 -p '{"metadata":{"finalizers":["example.com/hold"]}}'
  pod/b20 patched
$ pod urgent '' 'priorityClassName: p100' "$one"
$ sleep 5; where urgent
  urgent lab-worker2 <none>
$ kubectl get pod b20 -o jsonpath='{range .status.conditions[?(@.type=="DisruptionTarget")]}{.status} {.reason} {.message}{"\n"}{end}'
  True PreemptionByScheduler default-scheduler: preempting to accommodate a higher priority pod
$ kubectl get events --field-selector reason=Preempted --no-headers -o custom-columns=:.involvedObject.name,:.type,:.action,:.reportingComponent,:.message
  b20 Normal Preempting default-scheduler Preempted by pod <uid> on node lab-worker2
$ kubectl get events --field-selector involvedObject.name=urgent,reason=FailedScheduling --no-headers -o custom-columns=:.message | head -1
  0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 Insufficient example.com/slot.
# A victim that is slow to stop leaves the pod nominated, and its room is kept from lesser pods.
$ kubectl delete pod a10 a30
  pod "a10" deleted from default namespace
  pod "a30" deleted from default namespace
$ echo '{apiVersion: v1, kind: Pod, metadata: {name: slow}, spec: {terminationGracePeriodSeconds: 12, containers: [{name: c, image: busybox, command: [sleep, "999"], resources: {limits: {example.com/slot: 1}}}]}}' | kubectl apply -f -
  pod/slow created
$ kubectl wait --for=condition=Ready pod/slow
  pod/slow condition met
$ pod big '' "$(on lab-worker p100)" 'example.com/slot: 2'
$ where big
  big <none> 0/3 nodes are available: 1 Insufficient example.com/slot, 1 node(s) didn't match Pod's node affinity/selector, 1 node(s) had untolerated taint(s).
$ kubectl get pod big -o jsonpath='{.status.nominatedNodeName}{"\n"}'
  lab-worker
$ pod small '' "$(on lab-worker p10)" "$one"
$ where small
  small <none> 0/3 nodes are available: 1 Insufficient example.com/slot, 1 node(s) didn't match Pod's node affinity/selector, 1 node(s) had untolerated taint(s). no new claims to deallocate, preemption: 0/3 nodes are available: 1 Insufficient example.com/slot, 2 Preemption is not helpful for scheduling.
$ kubectl label node lab-worker touched=yes; kubectl patch node lab-worker --subresource=status --type=merge -p '{"status":{"capacity":{"example.com/other":"1"}}}'
  node/lab-worker labeled
  node/lab-worker patched
$ kubectl wait --for=condition=Ready pod/big --timeout=60s
  pod/big condition met
$ kubectl get pod big -o jsonpath='{.spec.nodeName} [{.status.nominatedNodeName}]{"\n"}'
  lab-worker []
# Anti-affinity can be cured by preemption too.
$ pod rival 'app: rival' "$(on lab-worker2 p10)"
$ kubectl wait --for=condition=Ready pod/rival
  pod/rival condition met
$ pod alone '' "$(on lab-worker2 p100), affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: rival}}}]}}"
$ kubectl wait --for=condition=Ready pod/alone --timeout=60s; kubectl get pod rival
  pod/alone condition met
  Error from server (NotFound): pods "rival" not found
  [exit 1]
