# Well-known surprises of apply, patch and replace on workloads.
$ cat > d.yaml <<'EOF'
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      serviceAccountName: robot
      containers:
      - name: web
        image: nginx
        env: [{name: A, value: "1"}, {name: A, value: "2"}, {name: B, value: b}]
        resources: {requests: {cpu: 0.5, memory: 1024Mi}}
        readinessProbe: {httpGet: {port: 80}}
EOF
$ kubectl apply -f d.yaml; kubectl apply -f d.yaml
  Warning: spec.template.spec.containers[0].env[1]: hides previous definition of "A", which may be dropped when using apply
  deployment.apps/web created
  deployment.apps/web configured
$ kubectl apply --server-side -f d.yaml
  Error from server: failed to create typed patch object (default/web; apps/v1, Kind=Deployment): .spec.template.spec.containers[name="web"].env: duplicate entries for key [name="A"]
  [exit 1]
$ sed -i 's/{name: A, value: "1"}, //' d.yaml; kubectl apply -f d.yaml; kubectl get deploy web -o jsonpath='{..env}{"\n"}'
  deployment.apps/web configured
  [{"name":"B","value":"b"}]
$ sed -i '/serviceAccountName/d' d.yaml; kubectl apply -f d.yaml; kubectl get deploy web -o jsonpath='{..serviceAccountName} {..serviceAccount}{"\n"}'
  deployment.apps/web configured
  robot robot
$ sed -i '/replicas/d' d.yaml; kubectl apply -f d.yaml; kubectl get deploy web -o jsonpath='{.spec.replicas}{"\n"}'
  deployment.apps/web configured
  1
$ kubectl patch deploy web -p '{"spec":{"strategy":{"type":"Recreate"}}}'
  The Deployment "web" is invalid: spec.strategy.rollingUpdate: Forbidden: may not be specified when strategy `type` is 'Recreate'
  [exit 1]
$ kubectl patch deploy web -p '{"spec":{"template":{"spec":{"containers":[{"name":"web","readinessProbe":{"tcpSocket":{"port":80}}}]}}}}'
  The Deployment "web" is invalid: spec.template.spec.containers[0].readinessProbe.tcpSocket: Forbidden: may not specify more than 1 handler type
  [exit 1]
$ kubectl patch deploy web -p '{"spec":{"template":{"spec":{"containers":[{"name":"web","env":[{"name":"B","valueFrom":{"fieldRef":{"fieldPath":"metadata.name"}}}]}]}}}}'
  The Deployment "web" is invalid: spec.template.spec.containers[0].env[1].valueFrom: Invalid value: "": may not be specified when `value` is not empty
  [exit 1]
$ kubectl patch deploy web -p '{"spec":{"template":{"spec":{"containers":[{"image":"x"}]}}}}'
  Error from server: map: map[image:x] does not contain declared merge key: name
  [exit 1]
$ kubectl patch deploy web --type merge -p '{"spec":{"template":{"spec":{"containers":[{"name":"web"}]}}}}'
  The Deployment "web" is invalid: spec.template.spec.containers[0].image: Required value
  [exit 1]
$ kubectl patch deploy web -p '{"spec":{"selector":{"matchLabels":{"v":"2"}},"template":{"metadata":{"labels":{"v":"2"}}}}}'
  The Deployment "web" is invalid: spec.selector: Invalid value: {"matchLabels":{"app":"web","v":"2"}}: field is immutable
  [exit 1]
$ kubectl patch deploy web -p '{"spec":{"replicas":"3"}}' 2>&1 | sed 's/.*: \(unrec\|json\|cannot\)/\1/'
  unrecognized type: int32
$ kubectl patch deploy web --type json -p '[{"op":"add","path":"/spec/template/metadata/annotations/a","value":"b"}]'
  The request is invalid: the server rejected our request due to an error in our request
  [exit 1]
$ kubectl patch deploy web -p '{"spec":{"minReadySeconds":600}}'
  The Deployment "web" is invalid: spec.progressDeadlineSeconds: Invalid value: 600: must be greater than minReadySeconds
  [exit 1]
$ kubectl patch deploy web -p '{"spec":{"strategy":{"rollingUpdate":{"maxSurge":0,"maxUnavailable":"0%"}}}}'
  The Deployment "web" is invalid: spec.strategy.rollingUpdate.maxUnavailable: Invalid value: "0%": may not be 0 when `maxSurge` is 0
  [exit 1]
$ sed 's/^spec:/spec:\n  strategy: {type: Recreate}/' d.yaml | kubectl apply --server-side -f - 2>&1 | head -3
  error: Apply failed with 3 conflicts: conflicts with "kubectl-client-side-apply" using apps/v1:
  - .spec.strategy.type
  - .spec.template.spec.containers[name="web"].resources.requests.cpu
$ sed 's/^spec:/spec:\n  strategy: {type: Recreate}/' d.yaml | kubectl apply -f - 2>&1 | head -3
  deployment.apps/web configured
$ sed 's/{name: web}/{generateName: web-}/' d.yaml | kubectl apply -f -
  error: from web-: cannot use generate name with apply
  [exit 1]
$ kubectl create configmap c --from-literal a=1; kubectl get configmap c -o yaml > c.yaml; kubectl label configmap c x=y; kubectl apply -f c.yaml 2>&1 | tail -1; kubectl replace -f c.yaml
  configmap/c created
  configmap/c labeled
  for: "c.yaml": error when patching "c.yaml": Operation cannot be fulfilled on configmaps "c": the object has been modified; please apply your changes to the latest version and try again
  Error from server (Conflict): error when replacing "c.yaml": Operation cannot be fulfilled on configmaps "c": the object has been modified; please apply your changes to the latest version and try again
  [exit 1]
$ kubectl apply --server-side -f c.yaml 2>&1 | head -1
  error: Operation cannot be fulfilled on configmaps "c": the object has been modified; please apply your changes to the latest version and try again
$ kubectl get configmap c -o yaml --show-managed-fields | kubectl apply --server-side -f -
  Error from server (BadRequest): metadata.managedFields must be nil
  [exit 1]
$ kubectl delete configmap c; kubectl create -f c.yaml
  configmap "c" deleted from default namespace
  configmap/c created
$ printf 'apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {a: "1", b: "2"}\n' > s.yaml; kubectl apply -f s.yaml; kubectl apply -f s.yaml; sed -i 's/, b: "2"//' s.yaml; kubectl apply -f s.yaml; kubectl get secret s -o jsonpath='{.data}{"\n"}'
  secret/s created
  secret/s configured
  secret/s configured
  {"a":"MQ==","b":"Mg=="}
$ kubectl delete secret s; sed 's/a: "1"/z: "1"/' s.yaml | kubectl apply --server-side -f -; kubectl apply --server-side -f s.yaml;  kubectl get secret s --show-managed-fields -o jsonpath='{.data} {.metadata.managedFields[*].fieldsV1}{"\n"}'
  secret "s" deleted from default namespace
  secret/s serverside-applied
  secret/s serverside-applied
  {"a":"MQ==","z":"MQ=="} {"f:stringData":{"f:a":{}}}
$ kubectl create secret generic t --from-literal a=1 --show-managed-fields -o jsonpath='{.metadata.managedFields[*].fieldsV1}{"\n"}'; kubectl patch secret t -p '{"stringData":{"b":"2"}}' --show-managed-fields -o jsonpath='{.metadata.managedFields[?(@.manager=="kubectl-patch")].fieldsV1}{"\n"}'
  {"f:data":{".":{},"f:a":{}},"f:type":{}}
  {"f:data":{"f:b":{}}}
$ head -c 270000 /dev/zero | tr '\0' a > big; kubectl create configmap big --from-file big --dry-run=client -o yaml | kubectl apply -f -
  The ConfigMap "big" is invalid: metadata.annotations: Too long: may not be more than 262144 bytes
  [exit 1]
$ kubectl create job j --image busybox; kubectl get job j -o json | sed 's/"name": "j"/"name": "k"/' | kubectl create -f - 2>&1 | grep -o '^\* [a-zA-Z.]*\|not auto-generated\|must be .k.'
  job.batch/j created
  * spec.template.metadata.labels
  * spec.template.metadata.labels
  must be 'k'
  * spec.template.metadata.labels
  * spec.template.metadata.labels
  must be 'k'
  * spec.selector
  not auto-generated
$ kubectl patch job j -p '{"spec":{"completions":3}}'; kubectl patch job j -p '{"spec":{"parallelism":3,"backoffLimit":1,"ttlSecondsAfterFinished":9}}'
  The Job "j" is invalid: spec.completions: Invalid value: 3: field is immutable
  job.batch/j patched
$ kubectl patch job j -p '{"spec":{"completionMode":"Indexed"}}' 2>&1 | cut -c1-150
  The Job "j" is invalid: spec.completionMode: Invalid value: "Indexed": field is immutable
$ kubectl patch job j --subresource status --type merge -p '{"status":{"conditions":[{"type":"Complete","status":"True"}]}}' 2>&1 | cut -c1-200
  The Job "j" is invalid:
  * status.completionTime: Required value: completionTime is required for Complete jobs
  * status.conditions: Invalid value: cannot set Complete=True condition without the SuccessCriteriaMet=true condition
  * status.active: Invalid value: 1: active>0 is invalid for finished job
$ kubectl create job $(head -c 64 big) --image busybox
  error: failed to create job: Job.batch "<digest>" is invalid: [spec.template.labels: Invalid value: "<digest>": must be no more than 63 characters, spec.template.spec.containers[0].name: Invalid value: "<digest>": must be no more than 63 characters]
  [exit 1]
$ kubectl apply -f - <<'EOF'
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 0
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: c, image: nginx, volumeMounts: [{name: absent, mountPath: /d}]}]}
  volumeClaimTemplates: [{metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
EOF
  The StatefulSet "db" is invalid: spec.template.spec.containers[0].volumeMounts[0].name: Not found: "absent"
  [exit 1]
$ kubectl patch sts db --type json -p '[{"op":"replace","path":"/spec/volumeClaimTemplates/0/spec/resources/requests/storage","value":"2Gi"}]'
  Error from server (NotFound): statefulsets.apps "db" not found
  [exit 1]
$ kubectl scale sts db --replicas 1; sleep 2; kubectl get events --field-selector involvedObject.name=db -o jsonpath='{range .items[*]}{.reason} {.message}{"\n"}{end}' | sort -u
  Error from server (NotFound): statefulsets.apps "db" not found
$ kubectl patch sts db -p '{"spec":{"updateStrategy":{"type":"OnDelete"}}}'
  Error from server (NotFound): statefulsets.apps "db" not found
  [exit 1]
$ kubectl create rolebinding b --role a --user u; kubectl patch rolebinding b -p '{"roleRef":{"name":"c"}}'
  rolebinding.rbac.authorization.k8s.io/b created
  The RoleBinding "b" is invalid: roleRef: Invalid value: {"APIGroup":"rbac.authorization.k8s.io","Kind":"Role","Name":"c"}: cannot change roleRef
  [exit 1]
