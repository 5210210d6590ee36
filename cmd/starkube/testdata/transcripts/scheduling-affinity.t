# Pod affinity and anti-affinity: required and preferred, in both directions, and across namespaces.
$ pod() { echo "{apiVersion: v1, kind: Pod, metadata: {name: $1, labels: {$2}}, spec: {terminationGracePeriodSeconds: 1, containers: [{name: c, image: nginx, resources: {limits: {$4}}}], $3}}" | kubectl apply -n ${NS:-default} -f - >/dev/null; }
$ where() { sleep 2; kubectl get pod "$@" --no-headers -o 'custom-columns=NAME:.metadata.name,NODE:.spec.nodeName,WHY:.status.conditions[?(@.type=="PodScheduled")].message'; }
$ host='topologyKey: kubernetes.io/hostname'
$ near() { echo "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{$1}]}}"; }
$ apart() { echo "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{$1}]}}"; }
$ pod web 'app: web' "$(near "$host, labelSelector: {matchLabels: {app: db}}")"
$ where web
  web <none> 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 node(s) didn't match pod affinity rules. no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
$ pod db 'app: db' 'nodeSelector: {kubernetes.io/hostname: lab-worker2}'
$ where web
  web lab-worker2 <none>
# The first pod of a group that wants to be together may go anywhere that has the key.
$ kubectl label node lab-worker rack=r1
  node/lab-worker labeled
$ pod first 'app: herd' "$(near "topologyKey: rack, labelSelector: {matchLabels: {app: herd}}")"
$ pod keyless 'app: flock' "$(near "topologyKey: row, labelSelector: {matchLabels: {app: flock}}")"
$ where first keyless
  first lab-worker <none>
  keyless <none> 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 node(s) didn't match pod affinity rules. no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
# A pod that is there already keeps others away.
$ pod hermit '' "nodeName: lab-worker, $(apart "$host, labelSelector: {matchExpressions: [{key: noisy, operator: Exists}]}")"
$ pod loud 'noisy: very' 'nodeSelector: {rack: r1}'
$ where loud
  loud <none> 0/3 nodes are available: 1 node(s) didn't match Pod's node affinity/selector, 1 node(s) didn't satisfy existing pods anti-affinity rules, 1 node(s) had untolerated taint(s). no new claims to deallocate, preemption: 0/3 nodes are available: 1 No preemption victims found for incoming pod, 2 Preemption is not helpful for scheduling.
$ kubectl create namespace other; sleep 1
  namespace/other created
$ NS=other pod own '' "$(near "$host, labelSelector: {matchLabels: {app: db}}")"
$ NS=other pod listed '' "$(near "$host, labelSelector: {matchLabels: {app: db}}, namespaces: [default]")"
$ NS=other pod every '' "$(near "$host, labelSelector: {matchLabels: {app: db}}, namespaceSelector: {}")"
$ NS=other pod picked '' "$(near "$host, labelSelector: {matchLabels: {app: db}}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}}")"
$ where -n other
  every lab-worker2 <none>
  listed lab-worker2 <none>
  own <none> 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 node(s) didn't match pod affinity rules. no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
  picked lab-worker2 <none>
# Two terms must be met by one pod.
$ pod cache 'tier: cache' 'nodeName: lab-worker2'
$ pod both '' "$(near "$host, labelSelector: {matchLabels: {app: db}}}, {$host, labelSelector: {matchLabels: {tier: cache}}")"
$ where both
  both <none> 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 node(s) didn't match pod affinity rules. no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
$ pod fond '' "affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 10, podAffinityTerm: {$host, labelSelector: {matchLabels: {app: db}}}}]}}"
$ pod shy '' "affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 10, podAffinityTerm: {$host, labelSelector: {matchLabels: {app: db}}}}]}}"
$ pod host '' "nodeName: lab-worker, affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 10, podAffinityTerm: {$host, labelSelector: {matchLabels: {app: guest}}}}]}}"
$ pod guest 'app: guest'
$ pod racked '' 'affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: rack, operator: Exists}]}}]}}'
$ where fond shy guest racked
  fond lab-worker2 <none>
  shy lab-worker <none>
  guest lab-worker <none>
  racked lab-worker <none>
$ pod keyed 'app: db, tenant: a' "$(apart "$host, labelSelector: {matchLabels: {app: nothing}}, matchLabelKeys: [tenant], mismatchLabelKeys: []")"
$ kubectl get pod keyed -o jsonpath='{.spec.affinity..labelSelector}{"\n"}'
  {"matchExpressions":[{"key":"tenant","operator":"In","values":["a"]}],"matchLabels":{"app":"nothing"}}
$ pod named '' 'affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [lab-control-plane]}]}]}}}'
$ pod nameless '' 'affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [nowhere]}]}]}}}'
$ pod torn '' 'affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a]}, {key: metadata.name, operator: In, values: [b]}]}]}}}'
$ where named nameless torn
  named <none> 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 node(s) didn't satisfy plugin(s) [NodeAffinity]. no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
  nameless <none> 0/3 nodes are available: 3 node(s) didn't satisfy plugin(s) [NodeAffinity]. no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
  torn <none> 0/3 nodes are available: pod affinity terms conflict. not found
