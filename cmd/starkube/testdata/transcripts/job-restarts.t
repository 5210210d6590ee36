# Restarts in place count against a Job's back-off limit, a deadline fails the pods it stops, and orphans are let go.
$ job() { echo "{apiVersion: batch/v1, kind: Job, metadata: {name: $1}, spec: {$2, template: {spec: {terminationGracePeriodSeconds: 1, restartPolicy: $3, containers: [{name: c, image: busybox, command: [sh, -c, '$4']}]}}}}" | kubectl apply -f -; }
$ job crash 'backoffLimit: 1' OnFailure 'exit 1'
  job.batch/crash created
$ job late 'activeDeadlineSeconds: 10, parallelism: 2' Never 'sleep 600'
  job.batch/late created
$ job queue 'parallelism: 2' Never 'sleep 3'
  job.batch/queue created
$ job kept 'completions: 1' Never 'sleep 600'
  job.batch/kept created
$ kubectl wait --for=condition=failed job/crash job/late --timeout=120s
  job.batch/crash condition met
  job.batch/late condition met
$ kubectl wait --for=condition=complete job/queue --timeout=60s
  job.batch/queue condition met
$ kubectl get jobs -o custom-columns=NAME:.metadata.name,OK:.status.succeeded,FAILED:.status.failed,ACTIVE:.status.active,CONDITIONS:.status.conditions[*].type,REASON:.status.conditions[0].reason
  NAME OK FAILED ACTIVE CONDITIONS REASON
  crash <none> 1 <none> FailureTarget,Failed BackoffLimitExceeded
  kept <none> <none> 1 <none> <none>
  late <none> 2 <none> FailureTarget,Failed DeadlineExceeded
  queue 2 <none> <none> SuccessCriteriaMet,Complete CompletionsReached
$ kubectl get jobs
  NAME STATUS COMPLETIONS DURATION AGE
  crash Failed 0/1 <age> <age>
  kept Running 0/1 <age> <age>
  late Failed 0/1 of 2 <age> <age>
  queue Complete 2/1 of 2 <age> <age>
$ kubectl get pods
  NAME READY STATUS RESTARTS AGE
  kept-<id> 1/1 Running 0 <age>
  queue-<id> 0/1 Completed 0 <age>
  queue-<id> 0/1 Completed 0 <age>
$ kubectl get events --field-selector involvedObject.kind=Job -o custom-columns=JOB:.involvedObject.name,TYPE:.type,REASON:.reason,MESSAGE:.message | sort
  JOB TYPE REASON MESSAGE
  crash Normal SuccessfulCreate Created pod: crash-<id>
  crash Normal SuccessfulDelete Deleted pod: crash-<id>
  crash Warning BackoffLimitExceeded Job has reached the specified backoff limit
  kept Normal SuccessfulCreate Created pod: kept-<id>
  late Normal SuccessfulCreate Created pod: late-<id>
  late Normal SuccessfulCreate Created pod: late-<id>
  late Normal SuccessfulDelete Deleted pod: late-<id>
  late Normal SuccessfulDelete Deleted pod: late-<id>
  late Warning DeadlineExceeded Job was active longer than specified deadline
  queue Normal Completed Job completed
  queue Normal SuccessfulCreate Created pod: queue-<id>
  queue Normal SuccessfulCreate Created pod: queue-<id>
$ kubectl get pod -l job-name=kept -o jsonpath='{.items[0].metadata.finalizers}'
  ["batch.kubernetes.io/job-tracking"]
$ kubectl delete job kept --cascade=orphan
  job.batch "kept" deleted from default namespace
$ sleep 5; kubectl get pod -l job-name=kept -o jsonpath='{.items[0].status.phase} [{.items[0].metadata.finalizers}] [{.items[0].metadata.ownerReferences}]'
  Running [] []
