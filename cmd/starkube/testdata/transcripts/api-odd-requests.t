# Mistakes in manifests and requests that are often reported.
$ kubectl wait --for=create serviceaccount/default >/dev/null
$ pod() { echo '{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p"'"$2"'},"spec":{'"$1"'}}' | kubectl create --dry-run=server -f - $3; }; c='"name":"c","image":"nginx"'
$ pod '"containers":[{'$c',"env":[{"name":"A","value":1}]}]'
  Error from server (BadRequest): error when creating "STDIN": Pod in version "v1" cannot be handled as a Pod: json: cannot unmarshal number into Go struct field EnvVar.spec.containers.env.value of type string
  [exit 1]
$ pod '"containers":[{'$c',"resources":{"limits":{"memory":"1GB"}}}]'
  Error from server (BadRequest): error when creating "STDIN": Pod in version "v1" cannot be handled as a Pod: quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'
  [exit 1]
$ pod '"containers":[{'$c',"resources":{"limits":{"cpu":"0.0001","nvidia.com/gpu":"0.5"}}}]'
  The Pod "p" is invalid:
  * spec.containers[0].resources.limits[nvidia.com/gpu]: Invalid value: "500m": must be an integer
  * spec.containers[0].resources.requests[nvidia.com/gpu]: Invalid value: "500m": must be an integer
  [exit 1]
$ pod '"containers":[{'$c',"resources":{"limits":{"cpu":"0.0001","memory":"1e3"},"requests":{"cpu":null}}}]' '' '-o jsonpath={..resources}'; echo
  {"limits":{"cpu":"1m","memory":"1e3"},"requests":{"cpu":"0","memory":"1e3"}}
$ pod '"containers":[{'$c'},null]'
  The Pod "p" is invalid:
  * spec.containers[1].name: Required value
  * spec.containers[1].image: Required value
  [exit 1]
$ pod '"containers":[{'$c',"image":"twice"}]'
  pod/p created (server dry run)
$ pod '"containers":[{'$c',"Command":["a"]}]'
  Error from server (BadRequest): error when creating "STDIN": Pod in version "v1" cannot be handled as a Pod: strict decoding error: unknown field "spec.containers[0].Command"
  [exit 1]
$ pod '"serviceAccount":"old","serviceAccountName":"default","containers":[{'$c'}]' '' '-o jsonpath={.spec.serviceAccount}'; echo
  default
$ pod '"containers":[{'$c'}]' ',"annotations":{"container.apparmor.security.beta.kubernetes.io/c":"runtime/default"}' '-o jsonpath={.spec.containers[0].securityContext}'; echo
  Warning: metadata.annotations[container.apparmor.security.beta.kubernetes.io/c]: deprecated since v1.30; use the "appArmorProfile" field instead
  {"appArmorProfile":{"type":"RuntimeDefault"}}
$ pod '"containers":[{'$c',"securityContext":{"appArmorProfile":{"type":"RuntimeDefault"}}}]' ',"annotations":{"container.apparmor.security.beta.kubernetes.io/c":"runtime/default"}'
  pod/p created (server dry run)
$ pod '"containers":[{'$c'}]' ',"annotations":{"controller.kubernetes.io/pod-deletion-cost":"high"}'
  The Pod "p" is invalid: metadata.annotations[controller.kubernetes.io/pod-deletion-cost]: Invalid value: "high": must be a 32bit integer
  [exit 1]
$ pod '"containers":[{'$c'}]' ',"finalizers":["orphan","foregroundDeletion"]'
  The Pod "p" is invalid: metadata.finalizers: Invalid value: ["orphan","foregroundDeletion"]: finalizer orphan and foregroundDeletion cannot be both set
  [exit 1]
$ pod '"containers":[{'$c'}]' ',"uid":"1","selfLink":"x","generation":5,"resourceVersion":"0"' '-o jsonpath={.metadata.generation}'; echo
  1
$ pod '"tolerations":[{"key":"a","operator":"Gt","value":"1"}],"containers":[{'$c'}]'
  The Pod "p" is invalid: spec.tolerations[0].operator: Unsupported value: "Gt": supported values: "Equal", "Exists"
  [exit 1]
$ pod '"hostNetwork":true,"containers":[{'$c',"ports":[{"containerPort":80,"hostPort":81}]}]'
  The Pod "p" is invalid: spec.containers[0].ports[0].hostPort: Invalid value: 81: must match `containerPort` when `hostNetwork` is true
  [exit 1]
$ pod '"resources":{"limits":{"cpu":"1"}},"containers":[{'$c',"resources":{"requests":{"cpu":"2"}}}]'
  The Pod "p" is invalid: spec.resources.requests: Invalid value: "2": must be less than or equal to cpu limit of 1
  [exit 1]
$ pod '"hostUsers":false,"hostNetwork":true,"containers":[{'$c'}]'
  The Pod "p" is invalid: spec.hostNetwork: Forbidden: when `hostUsers` is false
  [exit 1]
$ pod '"priority":5,"containers":[{'$c'}]'
  Error from server (Forbidden): error when creating "STDIN": pods "p" is forbidden: the integer value of priority (5) must not be provided in pod spec; priority admission controller computed 0 from the given PriorityClass name
  [exit 1]
$ echo '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"z","resourceVersion":"0"}}' | kubectl create --raw /api/v1/namespaces/default/configmaps -f - | grep -o '"name":"z"'
  "name":"z"
$ echo '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"z","resourceVersion":"5"}}' | kubectl create --raw /api/v1/namespaces/default/configmaps -f -
  Error from server: resourceVersion should not be set on objects to be created
  [exit 1]
$ echo '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"z","resourceVersion":"x"}}' | kubectl replace -f -
  Error from server: error when replacing "STDIN": strconv.ParseUint: parsing "x": invalid syntax
  [exit 1]
$ echo '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"z","resourceVersion":"0"},"data":{"a":"b"}}' | kubectl replace -f -
  configmap/z replaced
$ kubectl patch configmap z -p '{"data":{"$patch":"replace","c":"d"}}' -o jsonpath='{.data}{"\n"}'; kubectl patch configmap z -p '{"data":{"c":1}}' 2>&1 | cut -c1-60
  {"c":"d"}
  The request is invalid: patch: Invalid value: "map[data:map[
$ kubectl patch configmap z --type json -p '[{"op":"test","path":"/data/c","value":"x"}]'; kubectl patch configmap z --type json -p '[{"op":"replace","path":"/data/absent","value":"x"}]'
  The request is invalid: the server rejected our request due to an error in our request
  configmap/z patched
$ kubectl patch configmap z -p '{"kind":"Secret"}'; kubectl patch configmap z --type merge -p '{"apiVersion":"v2"}' 2>&1 | cut -c1-60
  configmap/z patched (no change)
  The request is invalid: patch: Invalid value: "{\"apiVersion
$ kubectl delete configmap z --dry-run=server --cascade=foreground; kubectl get configmap z -o jsonpath='{.metadata.finalizers}{"\n"}'
  configmap "z" deleted from default namespace (server dry run)
$ kubectl create namespace dry --dry-run=server; kubectl create configmap a -n dry --dry-run=server
  namespace/dry created (server dry run)
  error: failed to create configmap: namespaces "dry" not found
  [exit 1]
$ kubectl create quota q --hard count/configmaps=2; sleep 2; kubectl create configmap a --dry-run=server
  resourcequota/q created
  error: failed to create configmap: configmaps "a" is forbidden: exceeded quota: q, requested: count/configmaps=1, used: count/configmaps=2, limited: count/configmaps=2
  [exit 1]
$ kubectl create deployment d --image nginx --replicas 0; kubectl scale deployment d --replicas 1 --dry-run=server; kubectl scale deployment d --current-replicas 1 --replicas 2; kubectl set image deployment/d nginx=b --dry-run=server -o jsonpath='{.metadata.generation}{"\n"}'
  deployment.apps/d created
  deployment.apps/d scaled (server dry run)
  error: Expected replicas to be 1, was 0
  2
$ kubectl patch deployment d --type merge -p '{"spec":{"replicas":null,"template":{"metadata":{"name":"x","creationTimestamp":null}}}}' -o jsonpath='{.spec.replicas} {.spec.template.metadata}{"\n"}'
  1 {"labels":{"app":"d"},"name":"x"}
$ kubectl patch deployment d -p '{"spec":{"template":{"spec":{"ephemeralContainers":[{"name":"e","image":"e"}]}}}}'
  The Deployment "d" is invalid: spec.template.spec.ephemeralContainers: Forbidden: ephemeral containers not allowed in pod template
  [exit 1]
$ kubectl patch deployment d -p '{"spec":{"template":{"spec":{"hostNetwork":true,"containers":[{"name":"nginx","ports":[{"containerPort":80}]}]}}}}' -o jsonpath='{..ports}{"\n"}'
  [{"containerPort":80,"protocol":"TCP"}]
$ echo '{"apiVersion":"v1","kind":"Event","metadata":{"name":"e"},"involvedObject":{"kind":"Pod","name":"p","namespace":"other"}}' | kubectl create -f -
  The Event "e" is invalid: involvedObject.namespace: Invalid value: "other": does not match event.namespace
  [exit 1]
$ echo '{"apiVersion":"v1","kind":"Secret","metadata":{"name":"t","annotations":{"kubernetes.io/service-account.name":"absent"}},"type":"kubernetes.io/service-account-token"}' | kubectl create -f -; sleep 2; kubectl get secret t
  secret/t created
  Error from server (NotFound): secrets "t" not found
  [exit 1]
$ kubectl create clusterrolebinding b --clusterrole view --serviceaccount default:a --dry-run=client -o json | sed 's/"namespace": "default"/"apiGroup": "rbac.authorization.k8s.io"/' | kubectl create -f -
  The ClusterRoleBinding "b" is invalid:
  * subjects[0].apiGroup: Unsupported value: "rbac.authorization.k8s.io": supported values: ""
  * subjects[0].namespace: Required value
  [exit 1]
$ kubectl autoscale deployment d --min 0 --max 2 --dry-run=server; echo '{"apiVersion":"autoscaling/v2","kind":"HorizontalPodAutoscaler","metadata":{"name":"h"},"spec":{"minReplicas":0,"maxReplicas":3,"scaleTargetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"d"}}}' | kubectl create -f -
  horizontalpodautoscaler.autoscaling/d autoscaled (server dry run)
  The HorizontalPodAutoscaler "h" is invalid:
  * spec.minReplicas: Invalid value: 0: must be greater than or equal to 1
  * spec.metrics: Forbidden: must specify at least one Object or External metric to support scaling to zero replicas
  [exit 1]
