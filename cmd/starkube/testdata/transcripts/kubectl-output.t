# Output formats, selectors, help and mistakes on the command line.
$ kubectl create namespace shop && for name in b a c; do kubectl -n shop create configmap $name --from-literal=key=$name; done; kubectl -n shop label configmap a c tier=front; sleep 2
  namespace/shop created
  configmap/b created
  configmap/a created
  configmap/c created
  configmap/a labeled
  configmap/c labeled
$ kubectl get configmaps -n shop -l tier --show-labels
  NAME DATA AGE LABELS
  a 1 <age> tier=front
  c 1 <age> tier=front
$ kubectl -n shop get cm -l '!tier' -L tier --no-headers
  b 1 <age>
  kube-root-ca.crt 1 <age>
$ kubectl get cm -A --field-selector metadata.name=a
  NAMESPACE NAME DATA AGE
  shop a 1 <age>
$ kubectl -n shop get cm -l tier --sort-by=.data.key -o custom-columns=NAME:.metadata.name,KEY:.data.key
  NAME KEY
  a a
  c c
$ kubectl -n shop get cm --chunk-size=1 -o name
  configmap/a
  configmap/b
  configmap/c
  configmap/kube-root-ca.crt
$ printf 'NAME KEY\nmetadata.name data.key\n' > columns.txt; kubectl -n shop get cm a -o custom-columns-file=columns.txt
  NAME KEY
  a a
$ echo '{{.data.key}}' > key.tmpl; kubectl -n shop get cm a -o go-template-file=key.tmpl; kubectl -n shop get cm b -o go-template-file --template=key.tmpl
  a
  b
$ kubectl -n shop get cm a -o jsonpath-file=absent.txt
  error: error reading --template absent.txt, open absent.txt: no such file or directory
  [exit 1]
$ kubectl -n shop get cm a -o jsonpath='{.metadata.managedFields[*].manager}'
  kubectl-create kubectl-label
$ kubectl -n shop get cm a -o yaml | grep -c managedFields
  0
  [exit 1]
$ kubectl -n shop get cm a -o yaml --show-managed-fields | grep manager:
      manager: kubectl-create
      manager: kubectl-label
$ kubectl -n shop get cm/a sa/default
  NAME DATA AGE
  configmap/a 1 <age>
  NAME SECRETS AGE
  serviceaccount/default 0 <age>
$ kubectl -n shop get cm a --server-print=false
  NAME AGE
  a <age>
$ kubectl -n shop get cm a -o yaml | kubectl get -f - -o jsonpath='{.kind}'
  List
$ kubectl -n shop get cm a b -o yaml | kubectl replace -f -
  configmap/a replaced
  configmap/b replaced
$ kubectl get cm nope --ignore-not-found; kubectl get cm -n shop a nope
  NAME DATA AGE
  a 1 <age>
  Error from server (NotFound): configmaps "nope" not found
  [exit 1]
$ kubectl get --raw /api/v1/namespaces/shop/configmaps/nope
  Error from server (NotFound): configmaps "nope" not found
  [exit 1]
$ kubectl get --raw /healthz
  ok
$ echo '{"metadata": {"name": "raw"}}' | kubectl create --raw /api/v1/namespaces/shop/configmaps -f - | grep -o '"kind":"ConfigMap"'
  "kind":"ConfigMap"
$ kubectl get
  You must specify the type of resource to get. Use "kubectl api-resources" for a complete list of supported resources.
  error: Required resource not specified.
  Use "kubectl explain <resource>" for a detailed description of that resource (e.g. kubectl explain pods).
  See 'kubectl get -h' for help and examples
  [exit 1]
$ kubectl get pods --nope
  error: unknown flag: --nope
  See 'kubectl get --help' for usage.
  [exit 1]
$ kubectl gte pods
  error: unknown command "gte" for "kubectl"
  Did you mean this?
  	get
  [exit 1]
$ kubectl get podz
  error: the server doesn't have a resource type "podz"
  [exit 1]
$ kubectl get pod pod/web
  error: there is no need to specify a resource type as a separate argument when passing arguments in resource/name form (e.g. 'kubectl get resource/<resource_name>' instead of 'kubectl get resource resource/<resource_name>'
  [exit 1]
$ kubectl get pods -o nope 2>&1 | cut -c1-80
  error: unable to match a printer suitable for the output format "nope", allowed
$ kubectl rollout nope 2>&1 | head -2
  error: unknown command "nope"
  See 'kubectl rollout -h' for help and examples
$ kubectl describe
  error: You must specify the type of resource to describe. Use "kubectl api-resources" for a complete list of supported resources.
  [exit 1]
$ kubectl --context nope get pods
  Error in configuration: context was not found for specified context: nope
  [exit 1]
$ kubectl get --help | head -1; kubectl help rollout status | head -1; kubectl | head -1; kubectl options | head -1
  Display one or many resources.
  Show the status of the rollout.
  kubectl controls the Kubernetes cluster manager.
  The following options can be passed to any command:
$ kubectl api-resources --api-group=apps
  NAME SHORTNAMES APIVERSION NAMESPACED KIND
  controllerrevisions apps/v1 true ControllerRevision
  daemonsets ds apps/v1 true DaemonSet
  deployments deploy apps/v1 true Deployment
  replicasets rs apps/v1 true ReplicaSet
  statefulsets sts apps/v1 true StatefulSet
$ kubectl api-resources --namespaced=false -o name | grep -v '\.'
  componentstatuses
  namespaces
  nodes
  persistentvolumes
$ kubectl api-versions | grep -e ^apps -e ^autoscaling -e ^v1
  apps/v1
  autoscaling/v1
  autoscaling/v2
  v1
$ kubectl explain service.spec.type | head -9
  KIND: Service
  VERSION: v1
  FIELD: type <string>
  ENUM:
      ClusterIP
      ExternalName
      LoadBalancer
      NodePort
$ kubectl explain deployment.spec.strategy --recursive | sed -n '/^FIELDS/,$p'
  FIELDS:
    rollingUpdate <RollingUpdateDeployment>
      maxSurge <IntOrString>
      maxUnavailable <IntOrString>
    type <string>
    enum: Recreate, RollingUpdate
$ kubectl explain pod.spec.containers.ports --output=plaintext-openapiv2 | grep -e '<.*>'
  RESOURCE: ports <[]Object>
     containerPort <integer> -required-
     hostIP <string>
     hostPort <integer>
     name <string>
     protocol <string>
$ kubectl get endpoints -n shop --warnings-as-errors
  Warning: v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice
  No resources found in shop namespace.
  error: 1 warning received
  [exit 1]
