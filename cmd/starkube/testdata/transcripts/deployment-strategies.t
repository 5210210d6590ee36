# Recreate, the progress deadline, proportional scaling, the history limit and minReadySeconds.
$ deploy() { echo "{apiVersion: apps/v1, kind: Deployment, metadata: {name: $1}, spec: {selector: {matchLabels: {app: $1}}, template: {metadata: {labels: {app: $1}}, spec: {containers: [{name: c, image: nginx}]}}, $2}}" | kubectl apply -f -; }
$ conditions() { kubectl get deploy $1 -o jsonpath='{range .status.conditions[*]}{.type}={.status} {.reason}: {.message}{"\n"}{end}'; }
$ sizes() { kubectl get rs -l app=$1 -o custom-columns='REV:.metadata.annotations.deployment\.kubernetes\.io/revision,WANT:.spec.replicas,READY:.status.readyReplicas' --no-headers | sort; }
$ deploy re 'replicas: 2, strategy: {type: Recreate}, revisionHistoryLimit: 1'; deploy stuck 'replicas: 4, progressDeadlineSeconds: 15, strategy: {rollingUpdate: {maxSurge: 2, maxUnavailable: 1}}'; deploy slow 'minReadySeconds: 600, progressDeadlineSeconds: 700'; deploy zero 'replicas: 0'
  deployment.apps/re created
  deployment.apps/stuck created
  deployment.apps/slow created
  deployment.apps/zero created
$ for d in re stuck; do kubectl rollout status deploy/$d | tail -1; done
  deployment "re" successfully rolled out
  deployment "stuck" successfully rolled out
$ for tag in 1.25 1.26 1.27; do kubectl set image deploy/re c=nginx:$tag; kubectl rollout status deploy/re | tail -1; done; sleep 2
  deployment.apps/re image updated
  deployment "re" successfully rolled out
  deployment.apps/re image updated
  deployment "re" successfully rolled out
  deployment.apps/re image updated
  deployment "re" successfully rolled out
$ sizes re; kubectl rollout history deploy/re; kubectl rollout undo deploy/re --to-revision=1
  3 0 <none>
  4 2 2
  deployment.apps/re
  REVISION CHANGE-CAUSE
  3 <none>
  4 <none>
  Warning: resource deployments/re was previously managed with 'kubectl apply'. Rolling back will not update the kubectl.kubernetes.io/last-applied-configuration annotation, which may cause unexpected behavior on future 'kubectl apply' operations. Consider using 'kubectl apply' with your previous configuration file instead.
  error: unable to find specified revision 1 in history
  [exit 1]
$ kubectl get events --field-selector involvedObject.name=re -o custom-columns=M:.message --no-headers | cut -d' ' -f1,2,6- | sort | uniq -c
        3 Scaled down from 2 to 0
        4 Scaled up from 0 to 2
$ kubectl set image deploy/stuck c=nginx:missing; sleep 5; sizes stuck; conditions stuck
  deployment.apps/stuck image updated
  1 3 3
  2 3 <none>
  Available=True MinimumReplicasAvailable: Deployment has minimum availability.
  Progressing=True ReplicaSetUpdated: ReplicaSet "stuck-<hash>" is progressing.
$ kubectl scale deploy/stuck --replicas=8; sleep 8; sizes stuck
  deployment.apps/stuck scaled
  1 5 5
  2 5 <none>
$ kubectl rollout status deploy/stuck 2>&1 | tail -1; conditions stuck; kubectl get deploy
  error: deployment "stuck" exceeded its progress deadline
  Available=False MinimumReplicasUnavailable: Deployment does not have minimum availability.
  Progressing=False ProgressDeadlineExceeded: ReplicaSet "stuck-<hash>" has timed out progressing.
  NAME READY UP-TO-DATE AVAILABLE AGE
  re 2/2 2 2 <age>
  slow 1/1 1 0 <age>
  stuck 5/8 5 5 <age>
  zero 0/0 0 0 <age>
$ kubectl rollout undo deploy/stuck; kubectl rollout status deploy/stuck | tail -1; sizes stuck; conditions stuck
  Warning: resource deployments/stuck was previously managed with 'kubectl apply'. Rolling back will not update the kubectl.kubernetes.io/last-applied-configuration annotation, which may cause unexpected behavior on future 'kubectl apply' operations. Consider using 'kubectl apply' with your previous configuration file instead.
  deployment.apps/stuck rolled back
  deployment "stuck" successfully rolled out
  2 0 <none>
  3 8 8
  Available=True MinimumReplicasAvailable: Deployment has minimum availability.
  Progressing=True NewReplicaSetAvailable: ReplicaSet "stuck-<hash>" has successfully progressed.
$ kubectl get rs -l app=stuck -o jsonpath='{range .items[*]}{.metadata.annotations}{"\n"}{end}' | sort
  {"deployment.kubernetes.io/desired-replicas":"8","deployment.kubernetes.io/max-replicas":"10","deployment.kubernetes.io/revision":"2"}
  {"deployment.kubernetes.io/desired-replicas":"8","deployment.kubernetes.io/max-replicas":"10","deployment.kubernetes.io/revision":"3","deployment.kubernetes.io/revision-history":"1"}
$ conditions slow; conditions zero; kubectl get deploy slow zero -o jsonpath='{range .items[*]}{.status.replicas},{.status.readyReplicas},{.status.availableReplicas},{.status.unavailableReplicas},{.status.observedGeneration}{"\n"}{end}'
  Available=False MinimumReplicasUnavailable: Deployment does not have minimum availability.
  Progressing=True ReplicaSetUpdated: ReplicaSet "slow-<hash>" is progressing.
  Available=True MinimumReplicasAvailable: Deployment has minimum availability.
  Progressing=True NewReplicaSetAvailable: ReplicaSet "zero-<hash>" has successfully progressed.
  1,1,,1,1
  ,,,,1
$ kubectl rollout pause deploy/re; kubectl set env deploy/re A=1; kubectl scale deploy/re --replicas=3; sleep 5; sizes re; conditions re; kubectl rollout undo deploy/re; kubectl rollout restart deploy/re
  deployment.apps/re paused
  deployment.apps/re env updated
  deployment.apps/re scaled
  4 3 3
  Progressing=Unknown DeploymentPaused: Deployment is paused
  Available=True MinimumReplicasAvailable: Deployment has minimum availability.
  Warning: resource deployments/re was previously managed with 'kubectl apply'. Rolling back will not update the kubectl.kubernetes.io/last-applied-configuration annotation, which may cause unexpected behavior on future 'kubectl apply' operations. Consider using 'kubectl apply' with your previous configuration file instead.
  error: no rollout history found for deployment "re"
  error: deployments.apps "re" can't restart paused deployment (run rollout resume first)
  [exit 1]
$ kubectl rollout resume deploy/re; kubectl rollout status deploy/re | tail -1; kubectl describe deploy re | sed '/^Events/,$d'
  deployment.apps/re resumed
  deployment "re" successfully rolled out
  Name: re
  Namespace: default
  CreationTimestamp: <time>
  Labels: <none>
  Annotations: deployment.kubernetes.io/revision: 5
  Selector: app=re
  Replicas: 3 desired | 3 updated | 3 total | 3 available | 0 unavailable
  StrategyType: Recreate
  MinReadySeconds: 0
  Pod Template:
    Labels: app=re
    Containers:
     c:
      Image: nginx:1.27
      Port: <none>
      Host Port: <none>
      Environment:
        A: 1
      Mounts: <none>
    Volumes: <none>
    Node-Selectors: <none>
    Tolerations: <none>
  Conditions:
    Type Status Reason
    ---- ------ ------
    Available True MinimumReplicasAvailable
    Progressing True NewReplicaSetAvailable
  NewReplicaSet: re-<hash> (3/3 replicas created)
  OldReplicaSets: re-<hash> (0/0 replicas created)
$ kubectl delete rs -l app=re >/dev/null; sleep 6; sizes re
  5 3 3
