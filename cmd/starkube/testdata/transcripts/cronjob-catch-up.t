# A CronJob makes up for the latest start that it has missed, within its deadline.
$ make() { kubectl create cronjob $1 --image busybox --schedule "$2" --dry-run=client -o json -- sleep 999 | kubectl patch --local -f - --type merge -p "{\"spec\":{\"suspend\":true$3}}" -o json | kubectl create -f -; }
$ age() { kubectl patch cronjob $1 --subresource status --type merge -p "{\"status\":{\"lastScheduleTime\":\"$2\"}}"; }
$ resume() { kubectl patch cronjob $1 -p '{"spec":{"suspend":false}}'; sleep 2; }
$ report() { echo "jobs: $(kubectl get jobs -o name | grep -c /$1-)"; kubectl get events --field-selector involvedObject.name=$1 -o jsonpath='{range .items[*]}{.type} {.reason}{"\n"}{end}' | sort -u; }
$ make few '0 0 1 1 *'; age few 2020-01-01T00:00:00Z; report few; resume few; report few
  cronjob.batch/few created
  cronjob.batch/few patched
  jobs: 0
  cronjob.batch/few patched
  jobs: 1
  Normal SuccessfulCreate
$ make many '0 0 1 * *'; age many 2001-01-01T00:00:00Z; resume many; report many
  cronjob.batch/many created
  cronjob.batch/many patched
  cronjob.batch/many patched
  jobs: 1
  Normal SuccessfulCreate
  Warning TooManyMissedTimes
$ make late '0 0 29 2 *' ',"startingDeadlineSeconds":60'; age late 2001-01-01T00:00:00Z; resume late; report late
  cronjob.batch/late created
  cronjob.batch/late patched
  cronjob.batch/late patched
  jobs: 0
$ make patient '0 0 1 1 *' ',"startingDeadlineSeconds":100000000'; age patient 1900-01-01T00:00:00Z; resume patient; report patient
  cronjob.batch/patient created
  cronjob.batch/patient patched
  cronjob.batch/patient patched
  jobs: 1
  Normal SuccessfulCreate
$ kubectl create cronjob live --image busybox --schedule '0 0 29 2 *' -- sleep 999; age live 2001-01-01T00:00:00Z; sleep 2; report live
  cronjob.batch/live created
  cronjob.batch/live patched
  jobs: 1
  Normal SuccessfulCreate
$ make never '0 0 30 2 *'; resume never; report never
  cronjob.batch/never created
  cronjob.batch/never patched
  jobs: 0
  Warning InvalidSchedule
# A new schedule is not applied to the past until something else makes the controller look.
$ make moved '0 0 29 2 *'; age moved 2024-02-29T00:00:00Z; resume moved; kubectl patch cronjob moved -p '{"spec":{"schedule":"0 0 1 3 *"}}'; sleep 2; report moved
  cronjob.batch/moved created
  cronjob.batch/moved patched
  cronjob.batch/moved patched
  cronjob.batch/moved patched
  jobs: 0
$ kubectl label cronjob moved a=b; sleep 2; report moved
  cronjob.batch/moved labeled
  jobs: 1
  Normal SuccessfulCreate
$ make busy '0 0 1 1 *' ',"concurrencyPolicy":"Forbid"'; kubectl create job --from cronjob/busy busy-by-hand; age busy 2020-01-01T00:00:00Z; resume busy; report busy
  cronjob.batch/busy created
  job.batch/busy-by-hand created
  cronjob.batch/busy patched
  cronjob.batch/busy patched
  jobs: 2
  Normal SuccessfulCreate
  Warning UnexpectedJob
$ kubectl delete job $(kubectl get cronjob few -o jsonpath='{.status.active[0].name}') >/dev/null; sleep 2; report few
  jobs: 0
  Normal MissingJob
  Normal SuccessfulCreate
$ kubectl create cronjob bad --image busybox --schedule 'CRON_TZ=UTC 0 0 * * *'
  error: failed to create cronjob: CronJob.batch "bad" is invalid: spec.schedule: Invalid value: "CRON_TZ=UTC 0 0 * * *": cannot use TZ or CRON_TZ in schedule, use timeZone field instead
  [exit 1]
$ kubectl create cronjob bad --image busybox --schedule '0 0 * * 7'
  error: failed to create cronjob: CronJob.batch "bad" is invalid: spec.schedule: Invalid value: "0 0 * * 7": end of range (7) above maximum (6): 7
  [exit 1]
