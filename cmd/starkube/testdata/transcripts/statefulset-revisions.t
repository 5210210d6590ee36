# A StatefulSet's revisions: undo, a rollout that is stuck on a bad image, OnDelete and the start ordinal.
$ echo '{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, annotations: {kubernetes.io/change-cause: first}}, spec: {replicas: 2, ordinals: {start: 5}, selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "nginx:1.26"}]}}}}' | kubectl create -f -
  statefulset.apps/db created
$ images() { kubectl get pods -o custom-columns=NAME:.metadata.name,IMAGE:.spec.containers[0].image,READY:.status.containerStatuses[0].ready; kubectl get sts db -o jsonpath='current={.status.currentReplicas} updated={.status.updatedReplicas} ready={.status.readyReplicas}'; }
$ kubectl rollout status sts/db | tail -1
  partitioned roll out complete: 2 new pods have been updated...
$ kubectl get controllerrevisions --show-labels
  NAME CONTROLLER REVISION AGE LABELS
  db-<hash> statefulset.apps/db 1 <age> app=db,controller.kubernetes.io/hash=<hash>
$ kubectl get controllerrevisions -o jsonpath='{.items[0].data}'
  {"spec":{"template":{"$patch":"replace","metadata":{"labels":{"app":"db"}},"spec":{"containers":[{"image":"nginx:1.26","imagePullPolicy":"IfNotPresent","name":"db","resources":{},"terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File"}],"dnsPolicy":"ClusterFirst","restartPolicy":"Always","schedulerName":"default-scheduler","securityContext":{},"terminationGracePeriodSeconds":30}}}}
$ kubectl set image sts/db db=nginx:missing
  statefulset.apps/db image updated
$ sleep 15; images
  NAME IMAGE READY
  db-5 nginx:1.26 true
  db-6 nginx:missing false
  current=1 updated=1 ready=1
$ kubectl rollout undo sts/db
  statefulset.apps/db rolled back
$ sleep 8; images
  NAME IMAGE READY
  db-5 nginx:1.26 true
  db-6 nginx:missing false
  current=1 updated=1 ready=1
$ kubectl rollout history sts/db
  statefulset.apps/db
  REVISION CHANGE-CAUSE
  2 first
  3 first
$ kubectl delete pod db-6
  pod "db-6" deleted from default namespace
$ kubectl rollout status sts/db | tail -1
  partitioned roll out complete: 2 new pods have been updated...
$ kubectl rollout undo sts/db --to-revision=3
  statefulset.apps/db skipped rollback (current template already matches revision 3)
$ kubectl patch sts db -p '{"spec":{"revisionHistoryLimit":0,"updateStrategy":{"type":"OnDelete","rollingUpdate":null}}}'
  statefulset.apps/db patched
$ kubectl set image sts/db db=nginx:1.27
  statefulset.apps/db image updated
$ kubectl delete pod db-5
  pod "db-5" deleted from default namespace
$ sleep 12; images
  NAME IMAGE READY
  db-5 nginx:1.27 true
  db-6 nginx:1.26 true
  current=1 updated=1 ready=2
$ kubectl get controllerrevisions -o jsonpath='{range .items[*]}{.revision}{"\n"}{end}' | sort
  3
  4
$ kubectl rollout status sts/db
  error: rollout status is only available for RollingUpdate strategy type
  [exit 1]
