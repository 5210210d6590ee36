# A Job's failure policy, success policy and back-off limit per index.
$ job() { echo "{apiVersion: batch/v1, kind: Job, metadata: {name: $1}, spec: {$2, template: {spec: {terminationGracePeriodSeconds: 1, restartPolicy: Never, containers: [{name: c, image: busybox, command: [sh, -c, '$3']}]}}}}" | kubectl apply -f -; }
$ conditions() { kubectl get job $1 -o jsonpath='{range .status.conditions[*]}{.type}={.status} {.reason}: {.message}{"\n"}{end}'; }
$ job fatal 'podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [42]}}]}' 'exit 42'
  job.batch/fatal created
$ job leader 'completionMode: Indexed, completions: 3, parallelism: 3, successPolicy: {rules: [{succeededIndexes: "0"}]}' '[ $JOB_COMPLETION_INDEX = 0 ] || sleep 600'
  job.batch/leader created
$ job odd 'completionMode: Indexed, completions: 4, parallelism: 4, backoffLimitPerIndex: 1' 'exit $((JOB_COMPLETION_INDEX % 2))'
  job.batch/odd created
$ kubectl wait --for=condition=failed job/fatal job/odd --timeout=120s
  job.batch/fatal condition met
  job.batch/odd condition met
$ kubectl wait --for=condition=complete job/leader --timeout=120s
  job.batch/leader condition met
$ conditions fatal
  Failed=True PodFailurePolicy: Container c for pod default/fatal-<id> failed with exit code 42 matching FailJob rule at index 0
  FailureTarget=True PodFailurePolicy: Container c for pod default/fatal-<id> failed with exit code 42 matching FailJob rule at index 0
$ conditions leader
  SuccessCriteriaMet=True SuccessPolicy: Matched rules at index 0
  Complete=True SuccessPolicy: Matched rules at index 0
$ conditions odd
  FailureTarget=True FailedIndexes: Job has failed indexes
  Failed=True FailedIndexes: Job has failed indexes
$ kubectl get job leader -o jsonpath='{.status.succeeded}/{.status.failed}/{.status.completedIndexes}/{.status.ready}/{.status.terminating}/{.status.uncountedTerminatedPods}'
  1//0/0/0/{}
$ kubectl get job odd -o jsonpath='{.status.succeeded} {.status.failed} {.status.completedIndexes} {.status.failedIndexes}'
  2 4 0,2 1,3
$ kubectl get pods -l job-name=odd -o jsonpath='{range .items[*]}{.spec.hostname} {.metadata.annotations} {.metadata.finalizers}{"\n"}{end}' | sort
  odd-0 {"batch.kubernetes.io/job-completion-index":"0","batch.kubernetes.io/job-index-failure-count":"0"}
  odd-1 {"batch.kubernetes.io/job-completion-index":"1","batch.kubernetes.io/job-index-failure-count":"0"}
  odd-1 {"batch.kubernetes.io/job-completion-index":"1","batch.kubernetes.io/job-index-failure-count":"1"}
  odd-2 {"batch.kubernetes.io/job-completion-index":"2","batch.kubernetes.io/job-index-failure-count":"0"}
  odd-3 {"batch.kubernetes.io/job-completion-index":"3","batch.kubernetes.io/job-index-failure-count":"0"}
  odd-3 {"batch.kubernetes.io/job-completion-index":"3","batch.kubernetes.io/job-index-failure-count":"1"}
$ kubectl get pod -l job-name=leader -o jsonpath='{.items[*].spec.containers[0].env}'
  [{"name":"JOB_COMPLETION_INDEX","valueFrom":{"fieldRef":{"apiVersion":"v1","fieldPath":"metadata.labels['batch.kubernetes.io/job-completion-index']"}}}]
$ kubectl get jobs
  NAME STATUS COMPLETIONS DURATION AGE
  fatal Failed 0/1 <age> <age>
  leader Complete 1/3 <age> <age>
  odd Failed 2/4 <age> <age>
