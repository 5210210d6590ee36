# An ordered StatefulSet waits for each pod; a parallel one does not; a refused pod is reported.
$ sts() { echo "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: $1}, spec: {replicas: 3, podManagementPolicy: $2, selector: {matchLabels: {app: $1}}, template: {metadata: {labels: {app: $1}}, spec: {serviceAccountName: $3, containers: [{name: c, image: nginx, readinessProbe: {exec: {command: [cat, /tmp/ready]}, periodSeconds: 1}}]}}}}" | kubectl apply -f -; }
$ sts ordered OrderedReady default; sts parallel Parallel default; sts refused OrderedReady nobody
  statefulset.apps/ordered created
  statefulset.apps/parallel created
  statefulset.apps/refused created
$ sleep 15; kubectl get pods
  NAME READY STATUS RESTARTS AGE
  ordered-0 0/1 Running 0 <age>
  parallel-0 0/1 Running 0 <age>
  parallel-1 0/1 Running 0 <age>
  parallel-2 0/1 Running 0 <age>
$ kubectl exec ordered-0 -- touch /tmp/ready
$ sleep 12; kubectl get sts,pods
  NAME READY AGE
  statefulset.apps/ordered 1/3 <age>
  statefulset.apps/parallel 0/3 <age>
  statefulset.apps/refused 0/3 <age>
  NAME READY STATUS RESTARTS AGE
  pod/ordered-0 1/1 Running 0 <age>
  pod/ordered-1 0/1 Running 0 <age>
  pod/parallel-0 0/1 Running 0 <age>
  pod/parallel-1 0/1 Running 0 <age>
  pod/parallel-2 0/1 Running 0 <age>
$ kubectl scale sts ordered parallel --replicas=0
  statefulset.apps/ordered scaled
  statefulset.apps/parallel scaled
$ sleep 15; kubectl get pods
  No resources found in default namespace.
$ kubectl get events --field-selector involvedObject.name=refused -o custom-columns=TYPE:.type,REASON:.reason,MESSAGE:.message
  TYPE REASON MESSAGE
  Warning FailedCreate create Pod refused-0 in StatefulSet refused failed error: pods "refused-0" is forbidden: error looking up service account default/nobody: serviceaccount "nobody" not found
