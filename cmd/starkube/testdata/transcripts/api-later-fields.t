# Fields that came after 1.34 are unknown, however they are sent.
$ kubectl wait --for=create serviceaccount/default >/dev/null
$ cat > p.yaml <<'EOF'
apiVersion: v1
kind: Pod
metadata: {name: later}
spec:
  aaa: 1
  containers:
  - name: main
    image: nginx
    livenessProbe: {httpGet: {port: 80, protocol: HTTP2}}
    volumeMounts: [{name: v, mountPath: /v, bindMountOptions: 7}]
  schedulingGroup: {podGroupName: g, other: 1}
  volumes: [{name: v, emptyDir: {mode: 511}}]
  zzz: 1
EOF
$ kubectl create -f p.yaml
  Error from server (BadRequest): error when creating "p.yaml": Pod in version "v1" cannot be handled as a Pod: strict decoding error: unknown field "spec.aaa", unknown field "spec.containers[0].livenessProbe.httpGet.protocol", unknown field "spec.containers[0].volumeMounts[0].bindMountOptions", unknown field "spec.schedulingGroup", unknown field "spec.volumes[0].emptyDir.mode", unknown field "spec.zzz"
  [exit 1]
$ kubectl create -f p.yaml --validate=warn --dry-run=server -o jsonpath='{.spec.volumes[0]}{.spec.schedulingGroup}{"\n"}'
  Warning: unknown field "spec.aaa"
  Warning: unknown field "spec.containers[0].livenessProbe.httpGet.protocol"
  Warning: unknown field "spec.containers[0].volumeMounts[0].bindMountOptions"
  Warning: unknown field "spec.schedulingGroup"
  Warning: unknown field "spec.volumes[0].emptyDir.mode"
  Warning: unknown field "spec.zzz"
  {"emptyDir":{},"name":"v"}
$ kubectl create -f p.yaml --validate=ignore -o jsonpath='{.spec.containers[0].livenessProbe.httpGet}{"\n"}'
  {"path":"/","port":80,"scheme":"HTTP"}
$ kubectl create deployment d --image=nginx --replicas=0
  deployment.apps/d created
$ kubectl patch deployment d -p '{"spec":{"template":{"spec":{"schedulingGroup":{"podGroupName":"g"},"nope":1}}}}'
  Warning: unknown field "spec.template.spec.nope"
  Warning: unknown field "spec.template.spec.schedulingGroup"
  deployment.apps/d patched (no change)
$ kubectl patch deployment d --type merge -p '{"spec":{"template":{"spec":{"schedulingGroup":{"podGroupName":"g"}}}}}'
  Warning: unknown field "spec.template.spec.schedulingGroup"
  deployment.apps/d patched (no change)
$ kubectl patch deployment d --type json -p '[{"op":"add","path":"/spec/template/spec/evictionResponders","value":[]}]'
  Warning: unknown field "spec.template.spec.evictionResponders"
  deployment.apps/d patched (no change)
$ kubectl apply --server-side -f - <<'EOF'
apiVersion: apps/v1
kind: Deployment
metadata: {name: d}
spec: {template: {spec: {schedulingGroup: {podGroupName: g}}}}
EOF
  Error from server: failed to create typed patch object (default/d; apps/v1, Kind=Deployment): .spec.template.spec.schedulingGroup: field not declared in schema
  [exit 1]
$ kubectl apply -f - <<'EOF'
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: d.example.com}
spec: {serviceAccountTokenInSecrets: true}
EOF
  Error from server (BadRequest): error when creating "STDIN": CSIDriver in version "v1" cannot be handled as a CSIDriver: strict decoding error: unknown field "spec.serviceAccountTokenInSecrets"
  [exit 1]
$ kubectl explain pod.spec.schedulingGroup
  KIND: Pod
  VERSION: v1
  error: field "schedulingGroup" does not exist
  [exit 1]
$ kubectl explain job.spec.scheduling
  GROUP: batch
  KIND: Job
  VERSION: v1
  error: field "scheduling" does not exist
  [exit 1]
$ kubectl explain pod.spec.volumes.emptyDir --recursive | grep '<'
  FIELD: emptyDir <EmptyDirVolumeSource>
    medium <string>
    sizeLimit <Quantity>
$ kubectl explain deployment | grep '<'; kubectl explain pod.spec.tolerations.operator | grep -x ' *[A-Za-z]*'; kubectl explain ingress.spec.rules.http.paths | grep enum:
    apiVersion <string>
    kind <string>
    metadata <ObjectMeta>
    spec <DeploymentSpec>
    status <DeploymentStatus>
      Equal
      Exists
    enum: Exact, ImplementationSpecific, Prefix
$ kubectl version 2>/dev/null | grep -v '^Client\|^Kustomize'
  Server Version: v1.34.3
$ kubectl get --raw /version | grep -i 'minor\|gitVersion'
    "minor": "34",
    "emulationMinor": "34",
    "minCompatibilityMinor": "33",
    "gitVersion": "v1.34.3",
