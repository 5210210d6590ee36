# More behaviour of controllers that is often reported as a bug.
$ events() { kubectl get events --field-selector involvedObject.name=$1 -o jsonpath='{range .items[*]}{.reason} {.message}{"\n"}{end}' | sort -u; }; reasons() { kubectl get $1 -o jsonpath='{.status.conditions[*].reason}{"\n"}'; }
$ job() { kubectl create job $1 --image busybox --dry-run=client -o json -- sh -c "$2" | kubectl patch --local -f - -p '{"spec":{"template":{"spec":{"terminationGracePeriodSeconds":1}}}}' -o json | kubectl patch --local -f - -p "{\"spec\":$3}" -o json | kubectl create -f -; }
$ job other true '{"managedBy":"a.b/c"}'; job elastic 'sleep 999' '{"completionMode":"Indexed","completions":3,"parallelism":3}'; job held true '{"suspend":true}'; job wide 'sleep 999' '{"parallelism":3,"completions":9}'; job lost true '{"template":{"spec":{"nodeName":"absent"}},"backoffLimit":0}'; job fin 'sleep 999' '{}'; sleep 8
  job.batch/other created
  job.batch/elastic created
  job.batch/held created
  job.batch/wide created
  job.batch/lost created
  job.batch/fin created
$ kubectl get job other -o jsonpath='{.status}{"\n"}'; kubectl patch job other -p '{"spec":{"managedBy":"a.b/d"}}'
  {}
  The Job "other" is invalid: spec.managedBy: Invalid value: "a.b/d": field is immutable
  [exit 1]
$ kubectl patch job elastic -p '{"spec":{"completions":2}}'; kubectl patch job elastic -p '{"spec":{"completions":1,"parallelism":1}}'; kubectl patch job wide -p '{"spec":{"parallelism":1}}'; sleep 6; kubectl get jobs elastic wide -o custom-columns=A:.status.active,F:.status.failed
  The Job "elastic" is invalid: spec.completions: Invalid value: 2: can only be modified in tandem with spec.parallelism
  job.batch/elastic patched
  job.batch/wide patched
  A F
  1 <none>
  1 <none>
$ kubectl patch job held -p '{"spec":{"template":{"spec":{"nodeSelector":{"kubernetes.io/os":"linux"}}}}}'; kubectl set image job/held held=alpine 2>&1 | grep -o 'field is immutable'; kubectl get job held --no-headers
  job.batch/held patched
  field is immutable
  held Suspended 0/1 <age>
$ kubectl label pod -l job-name=fin batch.kubernetes.io/controller-uid- >/dev/null; sleep 4; kubectl get pods -l job-name=fin -o jsonpath='{range .items[*]}owner={.metadata.ownerReferences[0].name} {.metadata.finalizers}{"\n"}{end}' | sort; kubectl get job fin -o jsonpath='{.status.active} {.status.failed}{"\n"}'
  owner=
  owner=fin ["batch.kubernetes.io/job-tracking"]
  1
$ kubectl delete job wide --cascade=orphan; sleep 2; kubectl get pods -l job-name=wide -o jsonpath='{range .items[*]}{.status.phase} {.metadata.finalizers}{"\n"}{end}'
  job.batch "wide" deleted from default namespace
  Running
$ kubectl patch job held -p '{"spec":{"suspend":false}}'; kubectl wait --for=condition=Complete job/held; reasons job/held; kubectl delete pod -l job-name=held >/dev/null; kubectl get job held -o jsonpath='{.status.succeeded}{"\n"}'; kubectl patch job held -p '{"spec":{"ttlSecondsAfterFinished":0}}'; sleep 3; kubectl get job held
  job.batch/held patched
  job.batch/held condition met
  JobResumed CompletionsReached CompletionsReached
  1
  job.batch/held patched
  Error from server (NotFound): jobs.batch "held" not found
  [exit 1]
$ kubectl create deployment a --image nginx; kubectl rollout status deployment a >/dev/null; kubectl get deployment a -o json | sed 's/"name": "a"/"name": "b"/' | kubectl create -f -; kubectl rollout status deployment b >/dev/null; kubectl get rs -l app=a --no-headers | wc -l; kubectl get pods -l app=a --no-headers | wc -l; kubectl delete deployment b
  deployment.apps/a created
  deployment.apps/b created
  2
  2
  deployment.apps "b" deleted from default namespace
$ kubectl scale rs -l app=a --replicas 3 >/dev/null; sleep 4; kubectl get rs -l app=a -o jsonpath='{.items[*].spec.replicas}{"\n"}'
  1
$ kubectl annotate deployment a team=x; kubectl set env deployment/a A=1; kubectl rollout status deployment a >/dev/null; kubectl annotate deployment a team=y --overwrite; sleep 1; kubectl rollout undo deployment a; kubectl rollout status deployment a >/dev/null; kubectl get deployment a -o jsonpath='{.metadata.annotations}{"\n"}'; kubectl get rs -l app=a -o jsonpath='{range .items[*]}{.metadata.annotations}{"\n"}{end}' | sort
  deployment.apps/a annotated
  deployment.apps/a env updated
  deployment.apps/a annotated
  deployment.apps/a rolled back
  {"deployment.kubernetes.io/revision":"3","team":"x"}
  {"deployment.kubernetes.io/desired-replicas":"1","deployment.kubernetes.io/max-replicas":"2","deployment.kubernetes.io/revision":"2","team":"y"}
  {"deployment.kubernetes.io/desired-replicas":"1","deployment.kubernetes.io/max-replicas":"2","deployment.kubernetes.io/revision":"3","deployment.kubernetes.io/revision-history":"1","team":"x"}
$ kubectl annotate deployment a deployment.kubernetes.io/revision=9 --overwrite; sleep 2; kubectl get deployment a -o jsonpath='{.metadata.annotations}{"\n"}'; kubectl rollout undo deployment a --to-revision 1; kubectl rollout undo deployment a --to-revision 3
  deployment.apps/a annotated
  {"deployment.kubernetes.io/revision":"3","team":"x"}
  error: unable to find specified revision 1 in history
  deployment.apps/a skipped rollback (current template already matches revision 3)
$ kubectl expose deployment a --port 80 --target-port http; sleep 2; kubectl get endpoints a --no-headers 2>/dev/null; kubectl get endpointslice -l kubernetes.io/service-name=a --no-headers | cut -d' ' -f2-
  service/a exposed
  a <none> <age>
    IPv4 <unset> <ip> <age>
$ kubectl patch service a -p '{"spec":{"ports":[{"port":80,"targetPort":80}]}}'; sleep 2; kubectl patch service a --type merge -p '{"spec":{"selector":null}}'; sleep 3; kubectl get endpoints a --no-headers 2>/dev/null; kubectl get endpointslice -l kubernetes.io/service-name=a -o jsonpath='{range .items[*]}{.metadata.labels.endpointslice\.kubernetes\.io/managed-by}{"\n"}{end}' | sort
  service/a patched
  service/a patched
  a <ip>:80 <age>
  endpointslice-controller.k8s.io
  endpointslicemirroring-controller.k8s.io
$ kubectl expose deployment a --port 80 --name x; sleep 2; kubectl patch service x -p '{"spec":{"type":"ExternalName","externalName":"example.com"}}'; sleep 2; kubectl get endpoints x -o name 2>/dev/null; kubectl get endpointslice -l kubernetes.io/service-name=x --no-headers 2>&1 | wc -l
  service/x exposed
  service/x patched
  endpoints/x
  1
$ kubectl expose deployment a --port 80 --name y; sleep 2; kubectl delete endpoints y 2>/dev/null; sleep 2; kubectl get endpoints y -o name 2>/dev/null
  service/y exposed
  endpoints "y" deleted from default namespace
  endpoints/y
$ kubectl create deployment p --image nginx --dry-run=client -o json | kubectl patch --local -f - -p '{"spec":{"paused":true}}' -o json | kubectl create -f -; sleep 2; kubectl get deployment p --no-headers; kubectl get deployment p -o jsonpath='{range .status.conditions[*]}{.type} {.reason}{"\n"}{end}' | sort; kubectl rollout history deployment p
  deployment.apps/p created
  p 0/1 0 0 <age>
  Available MinimumReplicasUnavailable
  Progressing DeploymentPaused
  deployment.apps/p
  No rollout history found.
$ kubectl create -f - <<'EOF'
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: s}
spec:
  replicas: 2
  serviceName: s
  revisionHistoryLimit: 0
  podManagementPolicy: Parallel
  updateStrategy: {type: RollingUpdate}
  selector: {matchLabels: {app: s}}
  template:
    metadata: {labels: {app: s}}
    spec: {hostname: mine, terminationGracePeriodSeconds: 1, containers: [{name: c, image: nginx}]}
EOF
  statefulset.apps/s created
$ kubectl rollout status sts s | tail -1; kubectl get sts s -o jsonpath='{.spec.updateStrategy}{"\n"}'; kubectl get pod s-0 -o jsonpath='{.spec.hostname} {.spec.subdomain}{"\n"}'
  statefulset rolling update complete 2 pods at revision s-<hash>...
  {"type":"RollingUpdate"}
  s-0 s
$ kubectl patch sts s -p '{"spec":{"ordinals":{"start":1}}}'; sleep 8; kubectl get pods -l app=s -o name
  statefulset.apps/s patched
  pod/s-1
  pod/s-2
$ kubectl patch sts s -p '{"spec":{"updateStrategy":{"rollingUpdate":{"partition":1}}}}'; kubectl set env sts/s A=1; sleep 10; kubectl get pods -l app=s -o custom-columns=N:.metadata.name,E:.spec.containers[0].env[0].value; kubectl rollout status sts s --watch=false
  statefulset.apps/s patched
  statefulset.apps/s env updated
  N E
  s-1 <none>
  s-2 1
  partitioned roll out complete: 1 new pods have been updated...
$ kubectl patch sts s -p '{"spec":{"updateStrategy":{"rollingUpdate":{"partition":0}}}}'; kubectl rollout status sts s | tail -1; sleep 2; kubectl get controllerrevisions --no-headers | wc -l
  statefulset.apps/s patched
  partitioned roll out complete: 2 new pods have been updated...
  1
$ kubectl set image pod/s-1 c=nginx:2; sleep 3; kubectl get pod s-1 -o jsonpath='{.spec.containers[0].image}{"\n"}'; kubectl label pod s-1 statefulset.kubernetes.io/pod-name-; sleep 2; kubectl get pod s-1 -o jsonpath='{.metadata.labels.statefulset\.kubernetes\.io/pod-name}{"\n"}'
  pod/s-1 image updated
  nginx:2
  pod/s-1 unlabeled
  s-1
$ kubectl delete sts s --cascade=foreground; kubectl get pods -l app=s
  statefulset.apps "s" deleted from default namespace
  No resources found in default namespace.
