# Quotas and Pod Security as workloads meet them: finished pods are free, and refusals show as events.
$ kubectl create quota small --hard=pods=2,count/jobs.batch=1,limits.memory=1Gi
  resourcequota/small created
$ echo '{apiVersion: v1, kind: LimitRange, metadata: {name: sizes}, spec: {limits: [{type: Container, default: {memory: 256Mi}}]}}' | kubectl apply -f -; sleep 3
  limitrange/sizes created
$ kubectl create job once --image=busybox -- true; kubectl wait --for=condition=complete job/once --timeout=60s
  job.batch/once created
  job.batch/once condition met
$ kubectl create job twice --image=busybox -- true
  error: failed to create job: jobs.batch "twice" is forbidden: exceeded quota: small, requested: count/jobs.batch=1, used: count/jobs.batch=1, limited: count/jobs.batch=1
  [exit 1]
$ sleep 3; kubectl get quota
  NAME REQUEST LIMIT AGE
  small count/jobs.batch: 1/1, pods: 0/2 limits.memory: 0/1Gi <age>
$ kubectl create deploy web --image=nginx --replicas=3
  deployment.apps/web created
$ sleep 15; kubectl get quota,deploy
  NAME REQUEST LIMIT AGE
  resourcequota/small count/jobs.batch: 1/1, pods: 2/2 limits.memory: 512Mi/1Gi <age>
  NAME READY UP-TO-DATE AVAILABLE AGE
  deployment.apps/web 2/3 2 2 <age>
$ kubectl get rs -o jsonpath='{.items[0].status.conditions[0].message}'
  pods "web-<hash>-<id>" is forbidden: exceeded quota: small, requested: pods=1, used: pods=2, limited: pods=2
$ kubectl delete deploy web; sleep 12; kubectl get quota
  deployment.apps "web" deleted from default namespace
  NAME REQUEST LIMIT AGE
  small count/jobs.batch: 1/1, pods: 0/2 limits.memory: 0/1Gi <age>
$ kubectl create ns strict; kubectl label ns strict pod-security.kubernetes.io/enforce=baseline; sleep 2
  namespace/strict created
  namespace/strict labeled
$ echo '{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}}, template: {metadata: {labels: {app: agent}}, spec: {hostPID: true, containers: [{name: agent, image: nginx}]}}}}' | kubectl -n strict apply -f -
  Warning: would violate PodSecurity "baseline:latest": host namespaces (hostPID=true)
  daemonset.apps/agent created
$ sleep 5; kubectl -n strict get ds
  NAME DESIRED CURRENT READY UP-TO-DATE AVAILABLE NODE SELECTOR AGE
  agent 2 0 0 0 0 <none> <age>
$ kubectl -n strict get events -o custom-columns=TYPE:.type,REASON:.reason,MESSAGE:.message --no-headers | sed 's/(combined from similar events): //' | tr -s ' ' | sed 's/agent-[a-z0-9]*/agent-X/' | sort -u
  Warning FailedCreate Error creating: pods "agent-X" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostPID=true)
