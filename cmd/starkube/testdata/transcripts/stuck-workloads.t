# Rollouts that fail, and specs that a node or the scheduler cannot use.
$ kubectl create deployment web --image=nginx --replicas=2; kubectl rollout status deployment/web >/dev/null
  deployment.apps/web created
$ conditions() { sleep 4; kubectl get deployment web -o jsonpath='{range .status.conditions[*]}{.type} {.reason} {.message}{"\n"}{end}'; }
$ kubectl patch deployment web -p '{"spec":{"template":{"spec":{"priorityClassName":"first"}}}}'; conditions
  deployment.apps/web patched
  Available MinimumReplicasAvailable Deployment has minimum availability.
  Progressing NewReplicaSetCreated Created new replica set "web-<hash>"
  ReplicaFailure FailedCreate pods "web-<hash>-" is forbidden: no PriorityClass with name first was found
$ kubectl create deployment one --image=nginx; kubectl rollout status deployment/one >/dev/null
  deployment.apps/one created
$ kubectl patch deployment one -p '{"spec":{"template":{"spec":{"nodeSelector":{"a":"b"}}}}}'; sleep 3
  deployment.apps/one patched
$ kubectl patch deployment one -p '{"spec":{"template":{"spec":{"priorityClassName":"first"}}}}'; sleep 4; kubectl get deployment one -o jsonpath='{range .status.conditions[*]}{.type} {.reason} {.message}{"\n"}{end}'
  deployment.apps/one patched
  Available MinimumReplicasAvailable Deployment has minimum availability.
  Progressing ReplicaSetUpdated ReplicaSet "one-<hash>" is progressing.
  ReplicaFailure FailedCreate pods "one-<hash>-" is forbidden: no PriorityClass with name first was found
$ kubectl run level --image=nginx --overrides='{"spec":{"securityContext":{"seLinuxOptions":{"level":"high"}}}}'
  pod/level created
$ kubectl run own-level --image=nginx --overrides='{"spec":{"containers":[{"name":"a","image":"nginx","securityContext":{"seLinuxOptions":{"type":"spc_t","level":"s0:c1,x"}}}]}}'
  pod/own-level created
$ kubectl run preference --image=nginx --overrides='{"spec":{"affinity":{"nodeAffinity":{"preferredDuringSchedulingIgnoredDuringExecution":[{"weight":1,"preference":{"matchExpressions":[{"key":"a","operator":"Gt","values":["b"]}]}}]}}}}'
  pod/preference created
$ kubectl run held --image=nginx --overrides='{"metadata":{"finalizers":["example.com/a"]},"spec":{"nodeSelector":{"a":"b"}}}'; sleep 1; kubectl delete pod held --wait=false
  pod/held created
  pod "held" deleted from default namespace
$ kubectl run empty --image=nginx --overrides='{"spec":{"resources":{},"containers":[{"name":"a","image":"nginx","resources":{"requests":{"cpu":"10m"}}}]}}' -o jsonpath='{.status.qosClass} {.spec.resources}{"\n"}'
  BestEffort {}
$ sleep 25; kubectl get pods -l run -o custom-columns=:.metadata.name,:.status.phase,:.status.observedGeneration,:.status.containerStatuses[0].state.waiting
  empty Running 1 <none>
  held Failed 2 <none>
  level Pending 1 map[reason:ContainerCreating]
  own-level Pending 1 map[message:failed to generate container "<digest>" spec: the format of 'level' "s0:c1,x" is not correct reason:CreateContainerError]
  preference Pending <none> <none>
$ kubectl get pods preference held -o jsonpath='{range .items[*].status.conditions[*]}{.type} {.reason} {.message}{"\n"}{end}'
  PodScheduled SchedulerError running PreScore plugin "NodeAffinity": [0].matchExpressions[0].values[0]: Invalid value: "b": for 'Gt', 'Lt' operators, the value must be an integer
  PodScheduled Unschedulable 0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 node(s) didn't match Pod's node affinity/selector. no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
$ for pod in level own-level preference; do kubectl get events --field-selector type=Warning,involvedObject.name=$pod --no-headers -o custom-columns=:.reason,:.message | sed 's/[0-9a-f]\{64\}/ID/' | sort -u; done
  FailedCreatePodSandBox Failed to create pod sandbox: rpc error: code = Unknown desc = failed to generate sandbox container spec: failed to init selinux options &SELinuxOption{User:,Role:,Type:,Level:high,}: the format of 'level' "high" is not correct
  Failed Error: failed to generate container "ID" spec: the format of 'level' "s0:c1,x" is not correct
  FailedScheduling running PreScore plugin "NodeAffinity": [0].matchExpressions[0].values[0]: Invalid value: "b": for 'Gt', 'Lt' operators, the value must be an integer
$ kubectl expose pod empty --port=80 --overrides='{"spec":{"trafficDistribution":"PreferSameNode"}}'; sleep 2
  service/empty exposed
$ kubectl get endpointslices -l kubernetes.io/service-name=empty -o jsonpath='{.items[0].endpoints[0].hints}{"\n"}' | sed 's/worker2/worker/'
  {"forNodes":[{"name":"lab-worker"}]}
$ kubectl apply -f - <<'EOF'
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: slow}
spec:
  selector: {matchLabels: {app: slow}}
  template:
    metadata: {labels: {app: slow}}
    spec: {terminationGracePeriodSeconds: 3600, containers: [{name: main, image: busybox, command: [sleep, "3600"]}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: twice}
spec:
  selector: {matchLabels: {app: twice}}
  template:
    metadata: {labels: {app: twice}}
    spec: {containers: [{name: main, image: nginx}]}
  volumeClaimTemplates:
  - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
EOF
  daemonset.apps/slow created
  statefulset.apps/twice created
$ kubectl rollout status daemonset/slow >/dev/null; kubectl set env daemonset/slow A=b; sleep 5; kubectl get daemonset slow
  daemonset.apps/slow env updated
  NAME DESIRED CURRENT READY UP-TO-DATE AVAILABLE NODE SELECTOR AGE
  slow 2 2 2 0 2 <none> <age>
$ kubectl get pod twice-0 -o jsonpath='{.spec.volumes[*].persistentVolumeClaim.claimName}{"\n"}'
  data-twice-0
# A daemon pod that has stopped is replaced, although a finalizer keeps it.
$ kubectl apply -f - <<'EOF'
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kept}
spec:
  selector: {matchLabels: {app: kept}}
  template:
    metadata: {labels: {app: kept}, finalizers: [example.com/a]}
    spec: {containers: [{name: main, image: nginx}]}
EOF
  daemonset.apps/kept created
$ kubectl rollout status daemonset/kept >/dev/null; kubectl delete pods -l app=kept --wait=false >/dev/null; sleep 10
$ kubectl get pods -l app=kept --no-headers -o custom-columns=:.status.phase | sort
  Running
  Running
  Succeeded
  Succeeded
