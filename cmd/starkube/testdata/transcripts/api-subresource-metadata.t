# What a write to a subresource does to metadata, and who owns the result.
$ kubectl create deployment r --image nginx --replicas 0; kubectl create service clusterip r --tcp 80; kubectl create job r --image busybox; kubectl create quota r --hard pods=9; kubectl create namespace r; kubectl create ingress r --rule '/=r:80'; kubectl run r --image nginx --overrides '{"spec":{"schedulerName":"none"}}'
  deployment.apps/r created
  service/r created
  job.batch/r created
  resourcequota/r created
  namespace/r created
  ingress.networking.k8s.io/r created
  pod/r created
$ for k in deployment service job quota namespace ingress pod; do kubectl patch $k r --subresource status --type merge -p '{"metadata":{"annotations":{"x":"kept"},"labels":{"x":"kept"},"finalizers":["a.b/c"]}}' -o jsonpath="$k {.metadata.annotations.x} {.metadata.labels.x} {.metadata.finalizers} {.metadata.generation}"'{"\n"}'; done
  deployment kept ["a.b/c"] 1
  service kept kept ["a.b/c"]
  job kept kept ["a.b/c"] 1
  quota kept kept ["a.b/c"]
  namespace kept kept ["a.b/c"]
  ingress kept kept ["a.b/c"] 1
  pod kept kept ["a.b/c"] 1
$ kubectl get service r --show-managed-fields -o jsonpath='{.metadata.managedFields[?(@.subresource=="status")].fieldsV1}{"\n"}'
  {"f:metadata":{"f:annotations":{".":{},"f:x":{}},"f:finalizers":{".":{},"v:\"a.b/c\"":{}},"f:labels":{"f:x":{}}}}
$ kubectl patch service r --subresource status --type merge -p '{"metadata":{"labels":{"x":"not valid"}}}'
  The Service "r" is invalid: metadata.labels: Invalid value: "not valid": a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character (e.g. 'MyValue', or 'my_value', or '12345', regex used for validation is '(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?')
  [exit 1]
$ kubectl patch service r --subresource status --type merge -p '{"spec":{"sessionAffinity":"ClientIP"}}'
  service/r patched (no change)
$ kubectl patch service r --type merge -p '{"status":{"loadBalancer":{"ingress":[{"ip":"1.1.1.1"}]}}}'
  service/r patched (no change)
$ kubectl patch service r --subresource status --type merge -p '{"status":{"loadBalancer":{"ingress":[{"ip":"1.1.1.1"}]}}}'
  The Service "r" is invalid: status.loadBalancer.ingress: Forbidden: may only be used when `spec.type` is 'LoadBalancer'
  [exit 1]
$ kubectl create service loadbalancer lb --tcp 80; kubectl patch service lb --subresource status --type merge -p '{"status":{"loadBalancer":{"ingress":[{"ip":"1.1.1.1"}]}}}' -o jsonpath='{.status}{"\n"}'
  service/lb created
  {"loadBalancer":{"ingress":[{"ip":"1.1.1.1","ipMode":"VIP"}]}}
$ kubectl patch service lb --subresource status --type merge -p '{"status":{"loadBalancer":{"ingress":[{"ip":"x"},{"hostname":"1.1.1.1"}]}}}'
  The Service "lb" is invalid:
  * status.loadBalancer.ingress[0].ip: Invalid value: "x": must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)
  * status.loadBalancer.ingress[1].hostname: Invalid value: "1.1.1.1": must be a DNS name, not an IP address
  [exit 1]
$ kubectl patch ingress r --subresource status --type merge -p '{"status":{"loadBalancer":{"ingress":[{"ip":"x"},{"hostname":"A_B"}]}}}'
  The Ingress "r" is invalid:
  * status.loadBalancer.ingress[0].ip: Invalid value: "x": must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)
  * status.loadBalancer.ingress[1].hostname: Invalid value: "A_B": a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character (e.g. 'example.com', regex used for validation is '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')
  [exit 1]
$ kubectl delete service r --wait=false; kubectl patch service r --subresource status --type merge -p '{"metadata":{"finalizers":null}}'; kubectl get service r
  service "r" deleted from default namespace
  service/r patched
  Error from server (NotFound): services "r" not found
  [exit 1]
$ kubectl patch pod r --subresource status --type merge -p '{"status":{"qosClass":"Guaranteed"}}'
  The Pod "r" is invalid: status.qosClass: Invalid value: "Guaranteed": field is immutable
  [exit 1]
$ kubectl create configmap m --from-literal a=b --dry-run=server --show-managed-fields -o jsonpath='{.metadata.managedFields[*].manager} {.metadata.resourceVersion}{"\n"}'
  kubectl-create
$ kubectl create configmap m; kubectl label configmap m a=b --dry-run=server --show-managed-fields -o jsonpath='{.metadata.managedFields[*].manager}{"\n"}'
  configmap/m created
$ kubectl create configmap m --dry-run=server
  error: failed to create configmap: configmaps "m" already exists
  [exit 1]
$ kubectl create deployment s --image nginx --replicas 0 --show-managed-fields -o jsonpath='{.metadata.managedFields[*].manager}{"\n"}'
  kubectl-create
$ kubectl scale deployment s --replicas 2; kubectl get deployment s --show-managed-fields -o jsonpath='{range .metadata.managedFields[?(@.subresource=="scale")]}{.manager} {.operation} {.fieldsV1}{"\n"}{end}'
  deployment.apps/s scaled
  kubectl Update {"f:spec":{"f:replicas":{}}}
$ echo '{"apiVersion":"autoscaling/v1","kind":"HorizontalPodAutoscaler","metadata":{"name":"h"},"spec":{"maxReplicas":3,"targetCPUUtilizationPercentage":50,"scaleTargetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"absent"}}}' | kubectl create -f - --show-managed-fields -o jsonpath='{.metadata.managedFields[0].apiVersion} {.metadata.managedFields[0].fieldsV1}{"\n"}'
  autoscaling/v1 {"f:spec":{"f:maxReplicas":{},"f:minReplicas":{},"f:scaleTargetRef":{},"f:targetCPUUtilizationPercentage":{}}}
$ kubectl patch configmap m --type merge -p '{"metadata":{"generation":7,"creationTimestamp":"2001-01-01T00:00:00Z"}}'
  configmap/m patched (no change)
$ kubectl patch configmap m --type merge -p '{"metadata":{"deletionTimestamp":"2001-01-01T00:00:00Z"}}'
  The ConfigMap "m" is invalid: metadata.deletionTimestamp: Invalid value: "<time>": field is immutable
  [exit 1]
$ kubectl annotate deployment s a=b; kubectl get deployment s -o jsonpath='{.metadata.generation}{"\n"}'
  deployment.apps/s annotated
  3
$ rv=$(kubectl create configmap mark -o jsonpath='{.metadata.resourceVersion}'); kubectl create configmap w --from-literal k=v --field-manager one; kubectl label configmap w a=1 --field-manager two; kubectl annotate configmap w a=1 --field-manager three; kubectl delete configmap w
  configmap/w created
  configmap/w labeled
  configmap/w annotated
  configmap "w" deleted from default namespace
$ kubectl get --raw "/api/v1/namespaces/default/configmaps?watch=1&timeoutSeconds=1&resourceVersion=$rv" | grep -oE '"type":"[A-Z]+"|"manager":"[a-z]+"' | sort | uniq -c
        4 "manager":"one"
        2 "manager":"three"
        3 "manager":"two"
        1 "type":"ADDED"
        1 "type":"DELETED"
        2 "type":"MODIFIED"
