# Requests that kubectl makes only when asked to, and the server's answers.
$ plain() { sed -e 's/"resourceVersion":"[0-9]*"/"resourceVersion":"N"/g' -e 's/,"managedFields":.*}}]}/}/'; }; send() { echo "$3" | kubectl $1 --raw "$2" -f - | plain; }; maps=/api/v1/namespaces/default/configmaps
$ send create $maps '{"metadata": {"name": "a"}, "data": {"k": "v"}}'
  {"kind":"ConfigMap","apiVersion":"v1","metadata":{"name":"a","namespace":"default","uid":"<uid>","resourceVersion":"N","creationTimestamp":"<time>"},"data":{"k":"v"}}
$ send create $maps '{"metadata": {"name": "b", "namespace": "other"}}'
  Error from server (BadRequest): the namespace of the provided object does not match the namespace sent on the request
$ send create $maps '{"metadata": {"name": "b", "resourceVersion": "1"}}'
  Error from server: resourceVersion should not be set on objects to be created
$ send create $maps '{"metadata": {}}'
  The ConfigMap "" is invalid: metadata.name: Required value: name or generateName is required
$ send create $maps '{"apiVersion": "apps/v1", "kind": "ConfigMap", "metadata": {"name": "b"}}' 2>&1 | cut -c1-31
  Error from server (BadRequest):
$ send create /api/v1/namespaces/nope/configmaps '{"metadata": {"name": "b"}}'
  Error from server (NotFound): namespaces "nope" not found
$ send create /api/v1/configmaps '{"metadata": {"name": "b"}}'
  Error from server (MethodNotAllowed): the server does not allow this method on the requested resource
$ send create "$maps?fieldValidation=Nope" '{"metadata": {"name": "b"}}'
  The CreateOptions "" is invalid: fieldValidation: Unsupported value: "Nope": supported values: "", "Ignore", "Strict", "Warn"
$ send create "$maps?dryRun=All" '{"metadata": {"name": "b"}, "data": {"k": "1", "k": "2"}}'
  Warning: duplicate field "data.k"
  {"kind":"ConfigMap","apiVersion":"v1","metadata":{"name":"b","namespace":"default","uid":"<uid>","creationTimestamp":"<time>"},"data":{"k":"2"}}
$ send replace $maps/a '{"metadata": {"name": "b"}}'
  Error from server (BadRequest): the name of the object (b) does not match the name on the URL (a)
$ send replace $maps/a '{"metadata": {"name": "a", "uid": "other"}}' 2>&1 | sed 's/StorageError.*Precondition/Precondition/'
  Error from server (Conflict): Operation cannot be fulfilled on configmaps "a": Precondition failed: UID in precondition: other, UID in object meta: <uid>
$ send replace $maps/a '{"metadata": {"name": "a"}, "data": {"k": "w"}}'
  {"kind":"ConfigMap","apiVersion":"v1","metadata":{"name":"a","namespace":"default","uid":"<uid>","resourceVersion":"N","creationTimestamp":"<time>"},"data":{"k":"w"}}
$ kubectl get --raw "$maps?fieldSelector=metadata.name%3Da" | plain
  {"kind":"ConfigMapList","apiVersion":"v1","metadata":{"resourceVersion":"N"},"items":[{"metadata":{"name":"a","namespace":"default","uid":"<uid>","resourceVersion":"N","creationTimestamp":"<time>"}
$ kubectl get --raw "$maps?labelSelector=a%3D%3D%3D"
  Error from server (BadRequest): unable to parse requirement: found '=', expected: identifier
  [exit 1]
$ kubectl get --raw "$maps?limit=x"
  Error from server (BadRequest): strconv.ParseInt: parsing "x": invalid syntax
  [exit 1]
$ kubectl get --raw "$maps?resourceVersionMatch=Exact"
  The ListOptions "" is invalid: resourceVersionMatch: Forbidden: resourceVersionMatch is forbidden unless resourceVersion is provided
  [exit 1]
$ kubectl get --raw /api/v1/namespaces/default/secrets | plain
  {"kind":"SecretList","apiVersion":"v1","metadata":{"resourceVersion":"N"},"items":[]}
$ kubectl get --raw $maps/a/status
  Error from server (NotFound): the server could not find the requested resource
  [exit 1]
$ kubectl get --raw /apis/apps
  {"kind":"APIGroup","apiVersion":"v1","name":"apps","versions":[{"groupVersion":"apps/v1","version":"v1"}],"preferredVersion":{"groupVersion":"apps/v1","version":"v1"}}
$ send delete $maps/a '{"propagationPolicy": "Nope"}'
  The DeleteOptions "" is invalid: propagationPolicy: Unsupported value: "Nope": supported values: "Foreground", "Background", "Orphan", "nil"
$ send delete $maps/a '{"preconditions": {"resourceVersion": "1"}}' 2>&1 | sed 's/record ([0-9]*)/record (N)/'
  Error from server (Conflict): Operation cannot be fulfilled on ConfigMap "a": the ResourceVersion in the precondition (1) does not match the ResourceVersion in record (N). The object might have been modified
$ kubectl delete --raw $maps/a
  {"kind":"Status","apiVersion":"v1","metadata":{},"status":"Success","details":{"name":"a","kind":"configmaps","uid":"<uid>"}}
$ kubectl delete --raw /api/v1/namespaces
  Error from server (MethodNotAllowed): the server does not allow this method on the requested resource
  [exit 1]
$ kubectl delete namespace default
  Error from server (Forbidden): namespaces "default" is forbidden: this namespace may not be deleted
  [exit 1]
$ kubectl create deployment web --image=nginx --replicas=0; sleep 1; scale=/apis/apps/v1/namespaces/default/deployments/web/scale; kubectl get --raw $scale | plain
  deployment.apps/web created
  {"kind":"Scale","apiVersion":"autoscaling/v1","metadata":{"name":"web","namespace":"default","uid":"<uid>","resourceVersion":"N","creationTimestamp":"<time>"},"spec":{},"status":{"replicas":0,"selector":"app=web"}}
$ send replace $scale '{"kind": "Scale", "apiVersion": "autoscaling/v1", "metadata": {"name": "web"}, "spec": {"replicas": -1}}'
  The Scale "web" is invalid: spec.replicas: Invalid value: -1: must be greater than or equal to 0
$ kubectl run solo --image=nginx --overrides='{"spec": {"schedulerName": "none"}}'; pod=/api/v1/namespaces/default/pods/solo; kubectl logs solo; kubectl exec solo -- ls
  pod/solo created
  error: unable to upgrade connection: pod solo does not have a host assigned
  [exit 1]
$ kubectl get --raw "$pod/log?tailLines=-2"
  The PodLogOptions "solo" is invalid: tailLines: Invalid value: -2: must be greater than or equal to 0
  [exit 1]
$ send create $pod/binding '{"apiVersion": "v1", "kind": "Binding", "metadata": {"name": "solo"}, "target": {"name": "lab-worker"}}'
  {"kind":"Status","apiVersion":"v1","metadata":{},"status":"Success","code":201}
$ send create $pod/binding '{"apiVersion": "v1", "kind": "Binding", "metadata": {"name": "solo"}, "target": {"name": "lab-worker2"}}'
  Error from server (Conflict): Operation cannot be fulfilled on pods/binding "solo": pod solo is already assigned to node "lab-worker"
$ kubectl wait pod/solo --for=condition=Ready; kubectl get --raw "$pod/exec?command=ls&stdout=true"
  pod/solo condition met
  Error from server (BadRequest): Upgrade request required
  [exit 1]
$ send create $pod/eviction '{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "solo"}}'
  {"kind":"Status","apiVersion":"v1","metadata":{},"status":"Success","code":201}
$ kubectl get componentstatuses etcd-0 2>&1 | head -2
  Warning: v1 ComponentStatus is deprecated in v1.19+
  NAME STATUS MESSAGE ERROR
