# What a CronJob does when its last Job is still running, and how much history it keeps.
$ cron() { echo "{apiVersion: batch/v1, kind: CronJob, metadata: {name: $1}, spec: {$2, jobTemplate: {metadata: {labels: {of: $1}}, spec: {backoffLimit: 0, template: {spec: {terminationGracePeriodSeconds: 1, restartPolicy: Never, containers: [{name: c, image: busybox, command: [sh, -c, '$3']}]}}}}}}"; echo ---; }
$ every='schedule: "* * * * *"'
$ { cron allow "$every, timeZone: Asia/Tokyo" 'sleep 600'; cron forbid "$every, concurrencyPolicy: Forbid" 'sleep 600'; cron replace "$every, concurrencyPolicy: Replace" 'sleep 600'; cron brief "$every, successfulJobsHistoryLimit: 1" true; cron broken "$every" false; cron never 'schedule: "0 0 30 2 *"' true; } | kubectl apply -f -
  cronjob.batch/allow created
  cronjob.batch/forbid created
  cronjob.batch/replace created
  cronjob.batch/brief created
  cronjob.batch/broken created
  cronjob.batch/never created
$ until kubectl get jobs -o name | grep -q brief; do sleep 1; done; sleep 85
$ kubectl get cronjobs -o custom-columns=NAME:.metadata.name,ACTIVE:.status.active[*].kind,SUCCEEDED:.status.lastSuccessfulTime
  NAME ACTIVE SUCCEEDED
  allow Job,Job <none>
  brief <none> <time>
  broken <none> <none>
  forbid Job <none>
  never <none> <none>
  replace Job <none>
$ kubectl get jobs --no-headers | awk '{print $1, $2}' | sed 's/[0-9]\{8\}/N/'
  allow-N Running
  allow-N Running
  brief-N Complete
  broken-N Failed
  forbid-N Running
  replace-N Running
$ kubectl get jobs -l of=allow -o jsonpath='{.items[0].metadata.annotations}' | sed 's/20.*:00+/+/'
  {"batch.kubernetes.io/cronjob-scheduled-timestamp":"+09:00"}
$ kubectl get events --field-selector involvedObject.kind=CronJob -o custom-columns=OF:.involvedObject.name,TYPE:.type,REASON:.reason,MESSAGE:.message --no-headers | sed 's/[0-9]\{8\}/N/' | sort -u
  allow Normal SuccessfulCreate Created job allow-N
  brief Normal SawCompletedJob Saw completed job: brief-N, condition: Complete
  brief Normal SuccessfulCreate Created job brief-N
  brief Normal SuccessfulDelete Deleted job brief-N
  broken Normal SawCompletedJob Saw completed job: broken-N, condition: Failed
  broken Normal SuccessfulCreate Created job broken-N
  broken Normal SuccessfulDelete Deleted job broken-N
  forbid Normal JobAlreadyActive Not starting job because prior execution is running and concurrency policy is Forbid
  forbid Normal SuccessfulCreate Created job forbid-N
  never Warning InvalidSchedule invalid schedule: 0 0 30 2 * : time difference between two schedules is less than 1 second
  replace Normal SuccessfulCreate Created job replace-N
  replace Normal SuccessfulDelete Deleted job replace-N
$ kubectl delete job -l of=forbid | sed 's/[0-9]\{8\}/N/'
  job.batch "forbid-N" deleted from default namespace
$ kubectl create job manual --from=cronjob/brief
  job.batch/manual created
$ sleep 5; kubectl get jobs -l of=forbid --no-headers | awk '{print $2}'
  Running
$ kubectl get events --field-selector involvedObject.kind=CronJob -o custom-columns=OF:.involvedObject.name,TYPE:.type,REASON:.reason,MESSAGE:.message | grep -E 'Missing|Unexpected' | sed 's/[0-9]\{8\}/N/' | sort -u
  brief Warning UnexpectedJob Saw a job that the controller did not create or forgot: manual
  forbid Normal MissingJob Active job went missing: forbid-N
