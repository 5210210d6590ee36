# Pods that name their node, which the kubelet may reject, and how pods end when they are deleted.
$ pod() { echo "{apiVersion: v1, kind: Pod, metadata: {name: $1}, spec: {$2}}" | kubectl apply -f -; }
$ pod wrong 'nodeName: lab-worker, nodeSelector: {disk: ssd}, containers: [{name: c, image: nginx}]'
  pod/wrong created
$ pod huge 'nodeName: lab-worker, containers: [{name: c, image: nginx, resources: {requests: {cpu: "100"}}}]'
  pod/huge created
$ pod master 'nodeName: lab-control-plane, containers: [{name: c, image: nginx, resources: {limits: {cpu: 100m, memory: 64Mi}}}]'
  pod/master created
$ pod other 'schedulerName: mine, containers: [{name: c, image: nginx}]'
  pod/other created
$ pod deaf 'terminationGracePeriodSeconds: 8, containers: [{name: c, image: busybox, command: [sleep, "999"]}]'
  pod/deaf created
$ pod crash 'containers: [{name: c, image: busybox, command: [sh, -c, "echo run; sleep 2; exit 3"]}]'
  pod/crash created
$ pod multi 'restartPolicy: Never, containers: [{name: a, image: busybox, command: ["true"]}, {name: b, image: nginx}]'
  pod/multi created
$ sleep 6; kubectl get pod wrong huge master other deaf multi; kubectl get pod wrong -o jsonpath='{.status.message}'; kubectl get pod master -o jsonpath='{.status.qosClass}'
  NAME READY STATUS RESTARTS AGE
  wrong 0/1 NodeAffinity 0 <age>
  huge 0/1 OutOfcpu 0 <age>
  master 1/1 Running 0 <age>
  other 0/1 Pending 0 <age>
  deaf 1/1 Running 0 <age>
  multi 1/2 NotReady 0 <age>
  Pod was rejected: Predicate NodeAffinity failed: node(s) didn't match Pod's node affinity/selectorGuaranteed
$ kubectl describe pod wrong | grep -v Volume | sed '/^Containers/,/^Events/d'
  Name: wrong
  Namespace: default
  Priority: 0
  Service Account: default
  Node: lab-worker/
  Start Time: <time>
  Labels: <none>
  Annotations: <none>
  Status: Failed
  Reason: NodeAffinity
  Message: Pod was rejected: Predicate NodeAffinity failed: node(s) didn't match Pod's node affinity/selector
  IP:
  IPs: <none>
    Type Reason Age From Message
    ---- ------ ---- ---- -------
    Warning NodeAffinity <age> kubelet Predicate NodeAffinity failed: node(s) didn't match Pod's node affinity/selector
$ kubectl delete pod deaf --wait=false; sleep 3; kubectl get pod deaf; kubectl describe pod deaf | grep -e ^Status -e ^Termination; kubectl exec deaf -- echo still; sleep 9; kubectl get pod deaf
  pod "deaf" deleted from default namespace
  NAME READY STATUS RESTARTS AGE
  deaf 1/1 Terminating 0 <age>
  Status: Terminating (lasts <invalid>)
  Termination Grace Period: <age>
  still
  Error from server (NotFound): pods "deaf" not found
  [exit 1]
$ until kubectl get pod crash | grep -q CrashLoopBackOff; do sleep 1; done; kubectl describe pod crash | sed -n '/ State:/,/Ready:/p'; kubectl logs crash; kubectl logs crash -p
      State: Waiting
        Reason: CrashLoopBackOff
      Last State: Terminated
        Reason: Error
        Exit Code: 3
        Started: <time>
        Finished: <time>
      Ready: False
  run
  run
$ kubectl get pod multi -o jsonpath='{range .status.conditions[*]}{.type}={.status} {.reason} {.message}{"\n"}{end}'; kubectl logs multi -c a --follow; kubectl exec multi -c a -- ls
  PodReadyToStartContainers=True
  Initialized=True
  Ready=False ContainersNotReady containers with unready status: [a]
  ContainersReady=False ContainersNotReady containers with unready status: [a]
  PodScheduled=True
  error: Internal error occurred: unable to upgrade connection: container not found ("a")
  [exit 1]
$ kubectl delete pod wrong huge other; kubectl get pod -o name
  pod "wrong" deleted from default namespace
  pod "huge" deleted from default namespace
  pod "other" deleted from default namespace
  pod/crash
  pod/master
  pod/multi
