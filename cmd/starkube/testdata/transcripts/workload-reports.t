# Behaviour of Jobs, StatefulSets and Deployments that is often reported as a bug.
$ events() { kubectl get events --field-selector involvedObject.name=$1 -o jsonpath='{range .items[*]}{.reason} {.message}{"\n"}{end}' | sort -u; }
$ job() { kubectl create job $1 --image busybox --dry-run=client -o json -- sh -c "$2" | kubectl patch --local -f - -p "{\"spec\":$3}" -o json | kubectl create -f -; }; conditions() { kubectl get $1 -o jsonpath='{range .status.conditions[*]}{.type} {.status} {.reason} {.message}{"\n"}{end}'; }
$ job zero true '{"completions":0}'; job idle true '{"parallelism":0}'; job timed 'sleep 99' '{"activeDeadlineSeconds":2,"template":{"spec":{"terminationGracePeriodSeconds":1}}}'; job killed 'sleep 99' '{"backoffLimit":0,"template":{"spec":{"terminationGracePeriodSeconds":1}}}'; job queue true '{"parallelism":2}'; job podtimed 'sleep 99' '{"backoffLimit":0,"template":{"spec":{"activeDeadlineSeconds":2,"terminationGracePeriodSeconds":1}}}'; job instant true '{"activeDeadlineSeconds":0}'; job nosa true '{"template":{"spec":{"serviceAccountName":"absent"}}}'
  job.batch/zero created
  job.batch/idle created
  job.batch/timed created
  job.batch/killed created
  job.batch/queue created
  job.batch/podtimed created
  job.batch/instant created
  job.batch/nosa created
$ sleep 6; kubectl delete pod -l job-name=killed >/dev/null; sleep 12; kubectl get jobs -o custom-columns=N:.metadata.name,A:.status.active,S:.status.succeeded,F:.status.failed,C:.status.conditions[*].reason
  N A S F C
  idle <none> <none> <none> <none>
  instant <none> <none> <none> DeadlineExceeded,DeadlineExceeded
  killed <none> <none> 1 BackoffLimitExceeded,BackoffLimitExceeded
  nosa <none> <none> <none> <none>
  podtimed <none> <none> 1 BackoffLimitExceeded,BackoffLimitExceeded
  queue <none> 2 <none> CompletionsReached,CompletionsReached
  timed <none> <none> 1 DeadlineExceeded,DeadlineExceeded
  zero <none> <none> <none> CompletionsReached,CompletionsReached
$ kubectl get jobs --no-headers | awk '{print $1, $2, $3, $4 == "of" ? $5 : ""}'
  idle Running 0/1
  instant Failed 0/1
  killed Failed 0/1
  nosa Running 0/1
  podtimed Failed 0/1
  queue Complete 2/1 2
  timed Failed 0/1
  zero Complete 0/0
$ events nosa; events timed; events zero
  FailedCreate Error creating: pods "nosa-" is forbidden: error looking up service account default/absent: serviceaccount "absent" not found
  DeadlineExceeded Job was active longer than specified deadline
  SuccessfulCreate Created pod: timed-<id>
  SuccessfulDelete Deleted pod: timed-<id>
  Completed Job completed
$ kubectl patch job timed -p '{"spec":{"activeDeadlineSeconds":999}}'; sleep 2; conditions job/timed
  job.batch/timed patched
  FailureTarget True DeadlineExceeded Job was active longer than specified deadline
  Failed True DeadlineExceeded Job was active longer than specified deadline
$ kubectl patch job queue -p '{"spec":{"suspend":true}}'; sleep 2; conditions job/queue
  job.batch/queue patched
  SuccessCriteriaMet True CompletionsReached Reached expected number of succeeded pods
  Complete True CompletionsReached Reached expected number of succeeded pods
$ kubectl delete jobs --all >/dev/null
$ sts() { echo '{"apiVersion":"apps/v1","kind":"StatefulSet","metadata":{"name":"'$1'"},"spec":{"replicas":2,"selector":{"matchLabels":{"app":"'$2'"}},"template":{"metadata":{"labels":{"app":"'$2'"}},"spec":{"terminationGracePeriodSeconds":1,"containers":[{"name":"c","image":"nginx"}]}}}}' | kubectl create -f -; }
$ sts a-name-that-is-long-enough-to-overflow-the-revision-label long; sleep 2; events a-name-that-is-long-enough-to-overflow-the-revision-label | sed 's/-label-[a-z0-9]\{6,\}/-label-HASH/'
  statefulset.apps/a-name-that-is-long-enough-to-overflow-the-revision-label created
  FailedCreate create Pod a-name-that-is-long-enough-to-overflow-the-revision-label-0 in StatefulSet a-name-that-is-long-enough-to-overflow-the-revision-label failed error: Pod "a-name-that-is-long-enough-to-overflow-the-revision-label-0" is invalid: metadata.labels: Invalid value: "a-name-that-is-long-enough-to-overflow-the-revision-label-HASH": must be no more than 63 characters
$ kubectl run db-0 --image nginx; sts db db; sleep 3; events db; kubectl get sts db --no-headers; kubectl delete pod db-0 --now; kubectl rollout status sts db | tail -1
  pod/db-0 created
  statefulset.apps/db created
  db 0/2 <age>
  pod "db-0" deleted from default namespace
  partitioned roll out complete: 2 new pods have been updated...
$ kubectl set image sts/db c=nginx:missing; sleep 8; kubectl set image sts/db c=nginx; sleep 5; kubectl get pods -l app=db -o custom-columns=N:.metadata.name,I:.spec.containers[0].image; kubectl get sts db -o jsonpath='{.status.currentReplicas} {.status.updatedReplicas} {.status.readyReplicas}{"\n"}'
  statefulset.apps/db image updated
  statefulset.apps/db image updated
  N I
  db-0 nginx
  db-1 nginx:missing
  1 1 1
$ kubectl delete pod db-1; kubectl rollout status sts db | tail -1 | cut -c1-40; kubectl rollout history sts db
  pod "db-1" deleted from default namespace
  partitioned roll out complete: 2 new pod
  statefulset.apps/db
  REVISION CHANGE-CAUSE
  2 <none>
  3 <none>
$ kubectl patch sts db -p '{"spec":{"updateStrategy":{"type":"OnDelete","rollingUpdate":null}}}'; kubectl set env sts/db A=b; sleep 1; kubectl delete pod db-0 db-1; sleep 8; kubectl get sts db -o jsonpath='{.status.currentReplicas}|{.status.updatedReplicas} {.status.currentRevision} {.status.updateRevision}{"\n"}' | awk '{print $1, $2 == $3}'; kubectl rollout status sts db
  statefulset.apps/db patched
  statefulset.apps/db env updated
  pod "db-0" deleted from default namespace
  pod "db-1" deleted from default namespace
  |2 0
  error: rollout status is only available for RollingUpdate strategy type
  [exit 1]
$ kubectl label pod db-1 app=other --overwrite; sleep 3; kubectl get pod db-1 -o jsonpath='{.metadata.ownerReferences}{"\n"}'; kubectl get sts db --no-headers
  pod/db-1 labeled
  db 1/2 <age>
$ kubectl create deployment web --image nginx --replicas 2; kubectl rollout status deployment web | tail -1; kubectl rollout pause deployment web; kubectl rollout restart deployment web; kubectl scale deployment web --replicas 3; sleep 4; conditions deployment/web | sort; kubectl rollout undo deployment web
  deployment.apps/web created
  deployment "web" successfully rolled out
  deployment.apps/web paused
  error: deployments.apps "web" can't restart paused deployment (run rollout resume first)
  deployment.apps/web scaled
  Available True MinimumReplicasAvailable Deployment has minimum availability.
  Progressing Unknown DeploymentPaused Deployment is paused
  error: no rollout history found for deployment "web"
  [exit 1]
$ kubectl rollout resume deployment web; kubectl patch deployment web -p '{"spec":{"progressDeadlineSeconds":3,"revisionHistoryLimit":0}}'; kubectl set image deployment/web nginx=nginx:missing; sleep 8; conditions deployment/web | sort; kubectl rollout status deployment web
  deployment.apps/web resumed
  deployment.apps/web patched
  deployment.apps/web image updated
  Available True MinimumReplicasAvailable Deployment has minimum availability.
  Progressing False ProgressDeadlineExceeded ReplicaSet "web-<hash>" has timed out progressing.
  error: deployment "web" exceeded its progress deadline
  [exit 1]
$ kubectl scale deployment web --replicas 8; sleep 4; kubectl get rs -l app=web --no-headers -o custom-columns=R:.spec.replicas,I:.spec.template.spec.containers[0].image | sort
  deployment.apps/web scaled
  4 nginx:missing
  6 nginx
$ kubectl scale deployment web --replicas 0; sleep 4; conditions deployment/web | sort; kubectl get rs -l app=web --no-headers | wc -l; kubectl rollout undo deployment web
  deployment.apps/web scaled
  Available True MinimumReplicasAvailable Deployment has minimum availability.
  Progressing True NewReplicaSetAvailable ReplicaSet "web-<hash>" has successfully progressed.
  1
  error: no rollout history found for deployment "web"
  [exit 1]
$ kubectl create deployment nosa --image nginx --dry-run=client -o json | kubectl set serviceaccount --local -f - absent -o json | kubectl create -f -; sleep 2; conditions deployment/nosa | sort; kubectl create sa absent; kubectl rollout status deployment nosa | tail -1; conditions deployment/nosa | sort
  deployment.apps/nosa created
  Available False MinimumReplicasUnavailable Deployment does not have minimum availability.
  Progressing True NewReplicaSetCreated Created new replica set "nosa-<hash>"
  ReplicaFailure True FailedCreate pods "nosa-<hash>-" is forbidden: error looking up service account default/absent: serviceaccount "absent" not found
  serviceaccount/absent created
  deployment "nosa" successfully rolled out
  Available True MinimumReplicasAvailable Deployment has minimum availability.
  Progressing True NewReplicaSetAvailable ReplicaSet "nosa-<hash>" has successfully progressed.
$ kubectl delete deployment nosa --cascade=orphan; kubectl create deployment nosa --image nginx; kubectl rollout status deployment nosa | tail -1; kubectl rollout history deployment nosa
  deployment.apps "nosa" deleted from default namespace
  deployment.apps/nosa created
  deployment "nosa" successfully rolled out
  deployment.apps/nosa
  REVISION CHANGE-CAUSE
  1 <none>
  2 <none>
