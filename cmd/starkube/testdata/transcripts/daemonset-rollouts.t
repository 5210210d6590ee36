# A DaemonSet's pods and revisions, a rollout that stops at a bad image, a surge, and taints.
$ echo '{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}}, template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: agent, image: "nginx:1.26"}]}}}}' | kubectl create -f -
  daemonset.apps/agent created
$ images() { kubectl get pods -o custom-columns=IMAGE:.spec.containers[0].image,READY:.status.containerStatuses[0].ready --no-headers | sort; kubectl get ds agent -o jsonpath='{.status}'; }
$ kubectl rollout status ds/agent | tail -1
  daemon set "agent" successfully rolled out
$ kubectl get pods --field-selector spec.nodeName=lab-worker -o jsonpath='{.items[0].metadata.labels.pod-template-generation}{"\n"}{.items[0].spec.affinity}{"\n"}{.items[0].spec.tolerations}'
  1
  {"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{"matchFields":[{"key":"metadata.name","operator":"In","values":["lab-worker"]}]}]}}}
  [{"effect":"NoExecute","key":"node.kubernetes.io/not-ready","operator":"Exists"},{"effect":"NoExecute","key":"node.kubernetes.io/unreachable","operator":"Exists"},{"effect":"NoSchedule","key":"node.kubernetes.io/disk-pressure","operator":"Exists"},{"effect":"NoSchedule","key":"node.kubernetes.io/memory-pressure","operator":"Exists"},{"effect":"NoSchedule","key":"node.kubernetes.io/pid-pressure","operator":"Exists"},{"effect":"NoSchedule","key":"node.kubernetes.io/unschedulable","operator":"Exists"}]
$ kubectl get controllerrevisions --show-labels
  NAME CONTROLLER REVISION AGE LABELS
  agent-<hash> daemonset.apps/agent 1 <age> app=agent,controller-revision-hash=<hash>
$ kubectl set image ds/agent agent=nginx:missing
  daemonset.apps/agent image updated
$ sleep 15; images
  nginx:1.26 true
  nginx:missing false
  {"currentNumberScheduled":2,"desiredNumberScheduled":2,"numberAvailable":1,"numberMisscheduled":0,"numberReady":1,"numberUnavailable":1,"observedGeneration":2,"updatedNumberScheduled":1}
$ kubectl rollout undo ds/agent
  daemonset.apps/agent rolled back
$ kubectl rollout status ds/agent | tail -1
  daemon set "agent" successfully rolled out
$ kubectl rollout history ds/agent
  daemonset.apps/agent
  REVISION CHANGE-CAUSE
  2 <none>
  3 <none>
$ kubectl patch ds agent -p '{"spec":{"updateStrategy":{"rollingUpdate":{"maxSurge":1,"maxUnavailable":0}}}}'
  daemonset.apps/agent patched
$ kubectl set image ds/agent agent=nginx:missing2
  daemonset.apps/agent image updated
$ sleep 15; images
  nginx:1.26 true
  nginx:1.26 true
  nginx:missing2 false
  {"currentNumberScheduled":2,"desiredNumberScheduled":2,"numberAvailable":2,"numberMisscheduled":0,"numberReady":2,"observedGeneration":5}
$ kubectl set image ds/agent agent=nginx:1.27
  daemonset.apps/agent image updated
$ sleep 30; images
  nginx:1.27 true
  nginx:1.27 true
  {"currentNumberScheduled":2,"desiredNumberScheduled":2,"numberAvailable":2,"numberMisscheduled":0,"numberReady":2,"observedGeneration":6,"updatedNumberScheduled":2}
$ kubectl cordon lab-worker; kubectl taint node lab-worker2 a=b:NoSchedule
  node/lab-worker cordoned
  node/lab-worker2 tainted
$ sleep 5; kubectl label ds agent poke=1; kubectl patch ds agent -p '{"spec":{"minReadySeconds":1}}'; sleep 3; images
  daemonset.apps/agent labeled
  daemonset.apps/agent patched
  nginx:1.27 true
  nginx:1.27 true
  {"currentNumberScheduled":1,"desiredNumberScheduled":1,"numberAvailable":1,"numberMisscheduled":1,"numberReady":1,"observedGeneration":7,"updatedNumberScheduled":1}
$ kubectl taint node lab-worker2 a=b:NoExecute
  node/lab-worker2 tainted
$ sleep 10; images
  nginx:1.27 true
  {"currentNumberScheduled":1,"desiredNumberScheduled":1,"numberAvailable":1,"numberMisscheduled":0,"numberReady":1,"observedGeneration":7,"updatedNumberScheduled":1}
