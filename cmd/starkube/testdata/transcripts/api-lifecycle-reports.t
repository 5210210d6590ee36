# Often-reported details of deletion, immutability and selection.
$ kubectl wait --for=create serviceaccount/default >/dev/null
$ kubectl create configmap c --from-literal a=1; kubectl patch configmap c -p '{"metadata":{"finalizers":["a.b/c"]}}'; kubectl delete configmap c --wait=false; kubectl create configmap c
  configmap/c created
  configmap/c patched
  configmap "c" deleted from default namespace
  error: failed to create configmap: object is being deleted: configmaps "c" already exists
  [exit 1]
$ kubectl create configmap c --from-literal a=2 --dry-run=client -o yaml | kubectl apply -f - 2>&1 | tail -2
  Warning: Detected changes to resource c which is currently being deleted.
  configmap/c configured
$ kubectl patch configmap c -p '{"metadata":{"finalizers":[]}}'; kubectl patch configmap c -p '{"metadata":{"deletionTimestamp":null}}'
  configmap/c patched (no change)
  configmap/c patched (no change)
$ kubectl patch configmap c --type merge -p '{"metadata":{"finalizers":[]}}'; kubectl get configmap c
  configmap/c patched
  Error from server (NotFound): configmaps "c" not found
  [exit 1]
$ kubectl create namespace n; kubectl -n n create configmap c; kubectl -n n patch configmap c -p '{"metadata":{"finalizers":["a.b/c"]}}'; kubectl delete namespace n --wait=false; sleep 8; kubectl get namespace n -o jsonpath='{range .status.conditions[?(@.status=="True")]}{.reason} {.message}{"\n"}{end}'
  namespace/n created
  configmap/c created
  configmap/c patched
  namespace "n" deleted
  SomeResourcesRemain Some resources are remaining: configmaps. has 1 resource instances
  SomeFinalizersRemain Some content in the namespace has finalizers remaining: a.b/c in 1 resource instances
$ kubectl patch namespace n -p '{"spec":{"finalizers":null}}'; kubectl delete namespace n --wait=false --force --grace-period=0
  namespace/n patched (no change)
  Warning: Immediate deletion does not wait for confirmation that the running resource has been terminated. The resource may continue to run on the cluster indefinitely.
  namespace "n" force deleted
$ echo '{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"n"},"spec":{"finalizers":[]}}' | kubectl replace --raw /api/v1/namespaces/n/finalize -f - | grep -o '"phase":"[A-Za-z]*"'; kubectl get namespace n; kubectl -n n get configmap -o name
  "phase":"Terminating"
  Error from server (NotFound): namespaces "n" not found
  configmap/c
$ kubectl label namespace default kubernetes.io/metadata.name=x --overwrite; kubectl delete namespace default; kubectl delete namespace kube-node-lease --dry-run=server
  namespace/default labeled
  Error from server (Forbidden): namespaces "default" is forbidden: this namespace may not be deleted
  namespace "kube-node-lease" deleted (server dry run)
$ kubectl create secret generic s --from-literal a=1; kubectl patch secret s -p '{"type":"kubernetes.io/tls"}'
  secret/s created
  The Secret "s" is invalid:
  * type: Invalid value: "kubernetes.io/tls": field is immutable
  * data[tls.crt]: Required value
  * data[tls.key]: Required value
  [exit 1]
$ kubectl patch secret s -p '{"immutable":true}'; kubectl patch secret s -p '{"stringData":{"a":"1"}}'; kubectl patch secret s -p '{"immutable":false,"stringData":{"a":"2"}}'
  secret/s patched
  secret/s patched (no change)
  The Secret "s" is invalid:
  * immutable: Forbidden: field is immutable when `immutable` is set
  * data: Forbidden: field is immutable when `immutable` is set
  [exit 1]
$ kubectl patch secret s --type merge -p '{"data":{"a":"no base64"}}' 2>&1 | grep -o 'illegal.*'
  illegal base64 data at input byte 2
$ kubectl run p --image nginx --overrides '{"spec":{"schedulerName":"none","activeDeadlineSeconds":100}}'; kubectl patch pod p -p '{"spec":{"activeDeadlineSeconds":200}}'; kubectl patch pod p -p '{"spec":{"tolerations":[{"key":"a","operator":"Exists"}]}}'
  pod/p created
  The Pod "p" is invalid: spec.activeDeadlineSeconds: Invalid value: 200: must be less than or equal to previous value
  pod/p patched
$ kubectl patch pod p --type json -p '[{"op":"add","path":"/spec/containers/-","value":{"name":"b","image":"b"}}]'
  The Pod "p" is invalid: spec.containers: Forbidden: pod updates may not add or remove containers
  [exit 1]
$ kubectl set image pod/p p=' nginx'; kubectl set image pod/p p=nginx:2; kubectl get pod p -o jsonpath='{.metadata.generation} {.spec.containers[0].imagePullPolicy}{"\n"}'
  error: failed to patch image update to pod template: Pod "p" is invalid: spec.containers[0].image: Invalid value: " nginx": must not have leading or trailing whitespace
  pod/p image updated
  3 Always
$ kubectl get pods --field-selector status.phase!=Running,spec.nodeName= -o name; kubectl get pods --field-selector metadata.labels.run=p; kubectl get deploy --field-selector status.replicas=1
  pod/p
  Error from server (BadRequest): Unable to find "/v1, Resource=pods" that match label selector "", field selector "metadata.labels.run=p": field label not supported: metadata.labels.run
  Error from server (BadRequest): Unable to find "apps/v1, Resource=deployments" that match label selector "", field selector "status.replicas=1": "status.replicas" is not a known field selector: only "metadata.name", "metadata.namespace"
  [exit 1]
$ kubectl get --raw '/api/v1/namespaces/default/pods?limit=1&continue=x'; kubectl get --raw '/api/v1/pods?resourceVersion=x'; kubectl get --raw '/api/v1/pods?resourceVersionMatch=Exact'
  Error from server (BadRequest): invalid continue token: continue key is not valid: illegal base64 data at input byte 0
  Error from server (BadRequest): invalid resource version: resourceVersion: Invalid value: "x": strconv.ParseUint: parsing "x": invalid syntax
  The ListOptions "" is invalid: resourceVersionMatch: Forbidden: resourceVersionMatch is forbidden unless resourceVersion is provided
  [exit 1]
$ kubectl create -f - <<'EOF'
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: v}
spec: {storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
EOF
  persistentvolumeclaim/v created
$ kubectl patch pvc v -p '{"spec":{"resources":{"requests":{"storage":"2Gi"}}}}' 2>&1 | head -1
  The PersistentVolumeClaim "v" is invalid: spec: Forbidden: spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims
$ kubectl patch pvc v -p '{"spec":{"volumeName":"x"}}'; kubectl patch pvc v -p '{"metadata":{"annotations":{"volume.beta.kubernetes.io/storage-class":"a"}}}'
  persistentvolumeclaim/v patched
  The PersistentVolumeClaim "v" is invalid: metadata.annotations.volume.beta.kubernetes.io/storage-class: Invalid value: "a": field is immutable
  [exit 1]
$ kubectl create priorityclass a --value 1 --global-default; kubectl create priorityclass b --value 2 --global-default; kubectl patch priorityclass a -p '{"value":3}'; kubectl create priorityclass system-x --value 1; kubectl delete priorityclass system-node-critical
  priorityclass.scheduling.k8s.io/a created
  error: failed to create priorityclass: priorityclasses.scheduling.k8s.io "b" is forbidden: PriorityClass a is already marked as default. Only one default can exist
  The PriorityClass "a" is invalid: value: Forbidden: may not be changed in an update.
  error: failed to create priorityclass: PriorityClass.scheduling.k8s.io "system-x" is invalid: metadata.name: Forbidden: priority class names with 'system-' prefix are reserved for system use only. error: system-x is not a known system priority class
  Error from server (Forbidden): priorityclasses.scheduling.k8s.io "system-node-critical" is forbidden: this is a system priority class and cannot be deleted
  [exit 1]
$ kubectl create ingress a --rule 'a.example.com/=s:80' --annotation kubernetes.io/ingress.class=x; kubectl patch ingress a -p '{"spec":{"ingressClassName":"y"}}'
  Warning: annotation "kubernetes.io/ingress.class" is deprecated, please use 'spec.ingressClassName' instead
  ingress.networking.k8s.io/a created
  ingress.networking.k8s.io/a patched
$ kubectl create pdb b --selector run=p --min-available 1; sleep 2; kubectl get pdb b --no-headers; kubectl get events --field-selector involvedObject.name=b -o jsonpath='{range .items[*]}{.reason} {.message}{"\n"}{end}' | sort -u
  poddisruptionbudget.policy/b created
  b 1 N/A 0 <age>
$ kubectl create pdb c --selector run=p --max-unavailable 1; sleep 2; kubectl get pdb c -o jsonpath='{.status.conditions[0].reason} {.status.expectedPods}{"\n"}'; kubectl get events --field-selector involvedObject.name=c -o jsonpath='{range .items[*]}{.reason} {.message}{"\n"}{end}' | sort -u
  poddisruptionbudget.policy/c created
  InsufficientPods 0
  UnmanagedPods Pods selected by this PodDisruptionBudget (selector: &LabelSelector{MatchLabels:map[string]string{run: p,},MatchExpressions:[]LabelSelectorRequirement{},}) were found to be unmanaged. As a result, the status of the PDB cannot be calculated correctly, which may result in undefined behavior. To account for these pods please set ".spec.minAvailable" field of the PDB to an integer value.
$ kubectl create token default --duration 1m; kubectl create token absent
  error: failed to create token: TokenRequest.authentication.k8s.io "" is invalid: spec.expirationSeconds: Invalid value: 60: may not specify a duration less than 10 minutes
  error: failed to create token: serviceaccounts "absent" not found
  [exit 1]
$ echo '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"o","ownerReferences":[{"apiVersion":"v1","kind":"Secret","name":"s","uid":"1"},{"apiVersion":"v1","kind":"Secret","name":"s","uid":"1"}]}}' | kubectl create -f -; sleep 2; kubectl get configmap o
  Warning: .metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: 1
  configmap/o created
  Error from server (NotFound): configmaps "o" not found
  [exit 1]
$ echo '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"m"},"data":{"a":"1"}}' > m.json; kubectl apply --server-side --field-manager one -f m.json; kubectl apply --server-side --field-manager two -f m.json; kubectl patch configmap m -p '{"data":{"a":"2"}}'; kubectl apply --server-side --field-manager one -f m.json 2>&1 | head -1; kubectl get configmap m --show-managed-fields -o jsonpath='{.metadata.managedFields[*].manager}{"\n"}'
  configmap/m serverside-applied
  configmap/m serverside-applied
  configmap/m patched
  error: Apply failed with 1 conflict: conflict with "kubectl-patch" using v1: .data.a
  kubectl-patch
$ kubectl patch configmap m --type merge -p '{"metadata":{"managedFields":[{}]}}'; kubectl apply --server-side -f m.json 2>&1 | head -1
  configmap/m patched
  error: Apply failed with 1 conflict: conflict with "before-first-apply" using v1: .data.a
$ kubectl create deployment d --image nginx --replicas 0 --dry-run=client -o json > d.json; kubectl apply --server-side -f d.json; kubectl scale deployment d --replicas 1; kubectl apply --server-side -f d.json 2>&1 | head -1
  deployment.apps/d serverside-applied
  deployment.apps/d scaled
  error: Apply failed with 1 conflict: conflict with "kubectl" with subresource "scale" using apps/v1: .spec.replicas
$ echo '{"apiVersion":"autoscaling/v1","kind":"Scale","metadata":{"name":"d"},"spec":{"replicas":3}}' | kubectl apply --server-side --subresource scale --field-manager x -f - 2>&1 | head -1
  error: resource mapping not found for name: "d" namespace: "" from "STDIN": no matches for kind "Scale" in version "autoscaling/v1"
$ kubectl create -f - <<'EOF'
apiVersion: v1
kind: ConfigMap
metadata: {name: odd, labels: {a: null}, annotations: {b: null}}
data: {c: null}
EOF
  configmap/odd created
$ kubectl get configmap odd -o jsonpath='{.metadata.labels} {.metadata.annotations} {.data}{"\n"}'
  {"a":""} {"b":""} {"c":""}
