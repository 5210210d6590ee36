# NoExecute taints evict pods, when their tolerations run out.
$ pod() { echo "{apiVersion: v1, kind: Pod, metadata: {name: $1, labels: {$2}}, spec: {terminationGracePeriodSeconds: 1, containers: [{name: c, image: nginx, resources: {limits: {$4}}}], $3}}" | kubectl apply -n ${NS:-default} -f - >/dev/null; }
$ where() { sleep 2; kubectl get pod "$@" --no-headers -o 'custom-columns=NAME:.metadata.name,NODE:.spec.nodeName,WHY:.status.conditions[?(@.type=="PodScheduled")].message'; }
$ on='nodeName: lab-worker'; names() { kubectl get pod -o name; }
$ pod plain '' "$on"
$ pod brief '' "$on, tolerations: [{key: repair, operator: Exists, effect: NoExecute, tolerationSeconds: 10}]"
$ pod longer '' "$on, tolerations: [{key: repair, operator: Exists, effect: NoExecute, tolerationSeconds: 22}]"
$ pod forever '' "$on, tolerations: [{key: repair, operator: Exists}]"
$ pod wrong '' "$on, tolerations: [{key: repair, value: other, effect: NoExecute}]"
$ kubectl wait --for=condition=Ready pod --all >/dev/null
$ kubectl patch pod plain -p '{"metadata":{"finalizers":["example.com/hold"]}}'
  pod/plain patched
$ kubectl taint node lab-worker repair=disk:NoExecute
  node/lab-worker tainted
$ sleep 6; names
  pod/brief
  pod/forever
  pod/longer
  pod/plain
$ kubectl get pod plain -o jsonpath='{range .status.conditions[?(@.type=="DisruptionTarget")]}{.status} {.reason} {.message}{"\n"}{end}'
  True DeletionByTaintManager Taint manager: deleting due to NoExecute taint
$ sleep 10; names
  pod/forever
  pod/longer
  pod/plain
$ kubectl taint node lab-worker repair-
  node/lab-worker untainted
$ sleep 10; names
  pod/forever
  pod/longer
  pod/plain
$ kubectl get events --field-selector reason=TaintManagerEviction --no-headers -o custom-columns=:.involvedObject.name,:.type,:.source.component,:.message | sort -u
  brief Normal taint-eviction-controller Marking for deletion Pod default/brief
  longer Normal taint-eviction-controller Cancelling deletion of Pod default/longer
  plain Normal taint-eviction-controller Marking for deletion Pod default/plain
  wrong Normal taint-eviction-controller Marking for deletion Pod default/wrong
