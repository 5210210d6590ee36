# A suspended Job has no pods; one that is resumed, or loses a pod, gets new ones.
$ echo '{apiVersion: batch/v1, kind: Job, metadata: {name: work}, spec: {suspend: true, parallelism: 2, template: {spec: {terminationGracePeriodSeconds: 1, restartPolicy: Never, containers: [{name: c, image: busybox, command: [sleep, "600"]}]}}}}' | kubectl apply -f -
  job.batch/work created
$ state() { kubectl get job work -o jsonpath='active={.status.active} ready={.status.ready} failed={.status.failed} started={.status.startTime} {range .status.conditions[*]}{.type}={.status} {.reason}: {.message}{end}'; }
$ sleep 3; state
  active= ready=0 failed= started= Suspended=True JobSuspended: Job suspended
$ kubectl get job
  NAME STATUS COMPLETIONS DURATION AGE
  work Suspended 0/1 of 2 <age>
$ kubectl patch job work -p '{"spec":{"suspend":false}}'
  job.batch/work patched
$ sleep 15; state
  active=2 ready=2 failed= started=<time> Suspended=False JobResumed: Job resumed
$ kubectl patch job work -p '{"spec":{"parallelism":1}}'
  job.batch/work patched
$ sleep 10; state
  active=1 ready=1 failed= started=<time> Suspended=False JobResumed: Job resumed
$ kubectl delete pod -l job-name=work
  pod "work-<id>" deleted from default namespace
$ sleep 25; state
  active=1 ready=1 failed=1 started=<time> Suspended=False JobResumed: Job resumed
$ kubectl patch job work -p '{"spec":{"suspend":true}}'
  job.batch/work patched
$ sleep 10; state
  active= ready=0 failed=1 started=<time> Suspended=True JobSuspended: Job suspended
$ kubectl get pods
  No resources found in default namespace.
$ kubectl get events --field-selector involvedObject.kind=Job -o custom-columns=TYPE:.type,REASON:.reason,FROM:.source.component,MESSAGE:.message | sort
  Normal Resumed job-controller Job resumed
  Normal SuccessfulCreate job-controller Created pod: work-<id>
  Normal SuccessfulCreate job-controller Created pod: work-<id>
  Normal SuccessfulCreate job-controller Created pod: work-<id>
  Normal SuccessfulDelete job-controller Deleted pod: work-<id>
  Normal SuccessfulDelete job-controller Deleted pod: work-<id>
  Normal Suspended job-controller Job suspended
  TYPE REASON FROM MESSAGE
