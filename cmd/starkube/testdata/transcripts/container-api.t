# A container calls the API server with its service account's token, and the API server calls pods and Services.
$ kubectl create serviceaccount robot; kubectl run b --image=busybox --overrides='{"spec":{"serviceAccountName":"robot"}}' -- sleep 3600
  serviceaccount/robot created
  pod/b created
$ kubectl run web --image=nginx --port=80 --expose; kubectl create service clusterip empty --tcp=80; kubectl wait --for=condition=Ready pod --all; sleep 3
  pod/web created
  service/web created
  service/empty created
  pod/b condition met
  pod/web condition met
$ call() { kubectl exec b -- sh -c 'exec 2>&1; token=$(cat /var/run/secrets/kubernetes.io/serviceaccount/token); wget -qO- --no-check-certificate "$@" --header "Authorization: Bearer $token"' - "https://kubernetes.default.svc$@"; }
$ kubectl exec b -- sh -c 'exec 2>&1; wget -qO- https://kubernetes.default/healthz; echo; wget -qO- --no-check-certificate https://kubernetes.default/api'
  wget: note: TLS certificate validation not implemented
  ok
  wget: server returned error: HTTP/1.1 403 Forbidden
  command terminated with exit code 1
  [exit 1]
$ kubectl exec b -- sh -c 'exec 2>&1; wget -qO- --no-check-certificate --header "Authorization: Bearer wrong" https://$KUBERNETES_SERVICE_HOST/version'
  wget: server returned error: HTTP/1.1 401 Unauthorized
  command terminated with exit code 1
  [exit 1]
$ call /api | head -5
  {
    "kind": "APIVersions",
    "versions": [
      "v1"
    ],
$ call /api/v1/namespaces/default/pods
  wget: server returned error: HTTP/1.1 403 Forbidden
  command terminated with exit code 1
  [exit 1]
$ kubectl create role reader --verb=get,list --resource=pods,pods/log,services/proxy; kubectl create rolebinding reader --role=reader --serviceaccount=default:robot; sleep 1
  role.rbac.authorization.k8s.io/reader created
  rolebinding.rbac.authorization.k8s.io/reader created
$ call /api/v1/namespaces/default/pods | grep -e '^  "kind"' -e '^        "name"'
    "kind": "PodList",
          "name": "b",
          "name": "web",
$ call /api/v1/namespaces/default/pods/nope
  wget: server returned error: HTTP/1.1 404 Not Found
  command terminated with exit code 1
  [exit 1]
$ call /api/v1/namespaces/kube-system/pods
  wget: server returned error: HTTP/1.1 403 Forbidden
  command terminated with exit code 1
  [exit 1]
$ call /api/v1/namespaces/default/services/web/proxy/ | grep title
  <title>Welcome to nginx!</title>
$ call /api/v1/namespaces/default/configmaps --header 'Content-Type: application/json' --post-data '{"metadata":{"name":"mine"}}'
  wget: server returned error: HTTP/1.1 403 Forbidden
  command terminated with exit code 1
  [exit 1]
$ kubectl create role writer --verb=create --resource=configmaps; kubectl create rolebinding writer --role=writer --serviceaccount=default:robot; sleep 1
  role.rbac.authorization.k8s.io/writer created
  rolebinding.rbac.authorization.k8s.io/writer created
$ call /api/v1/namespaces/default/configmaps --header 'Content-Type: application/json' --post-data '{"metadata":{"name":"mine"}}' | head -6; kubectl get cm mine
  {
    "kind": "ConfigMap",
    "apiVersion": "v1",
    "metadata": {
      "name": "mine",
      "namespace": "default",
  NAME DATA AGE
  mine 0 <age>
$ raw() { kubectl get --raw /api/v1/namespaces/default/$1; }
$ raw pods/web/proxy/ | grep title; raw pods/http:web:80/proxy | grep title; raw services/web:80/proxy/index.html | grep title
  <title>Welcome to nginx!</title>
  <title>Welcome to nginx!</title>
  <title>Welcome to nginx!</title>
$ raw pods/web/proxy/nope
  Error from server (NotFound): the server could not find the requested resource
  [exit 1]
$ raw pods/web:81/proxy/
  Error from server (ServiceUnavailable): error trying to reach service: dial tcp <ip>:81: connect: connection refused
  [exit 1]
$ raw pods/zip/proxy/
  Error from server (NotFound): pods "zip" not found
  [exit 1]
$ raw services/web:81/proxy/
  Error from server (ServiceUnavailable): no service port 81 found for service "web"
  [exit 1]
$ raw services/web:zip/proxy/
  Error from server (ServiceUnavailable): no endpoints available for service "web:zip"
  [exit 1]
$ raw services/empty:80/proxy/
  Error from server (ServiceUnavailable): no endpoints available for service "empty"
  [exit 1]
$ raw services/ftp:web:80/proxy/
  Error from server (BadRequest): invalid service request "ftp:web:80"
  [exit 1]
$ raw services/https:web:80/proxy/
  Error from server (ServiceUnavailable): error trying to reach service: tls: first record does not look like a TLS handshake
  [exit 1]
$ kubectl run pending --image=nginx --overrides='{"spec":{"nodeSelector":{"a":"b"}}}'; raw pods/pending/proxy/
  pod/pending created
  Error from server (BadRequest): address not allowed
  [exit 1]
$ kubectl get --raw /api/v1/nodes/lab-worker/proxy/healthz
  ok
$ kubectl delete service kubernetes; sleep 12; kubectl get service kubernetes; call /healthz
  service "kubernetes" deleted from default namespace
  NAME TYPE CLUSTER-IP EXTERNAL-IP PORT(S) AGE
  kubernetes ClusterIP <ip> <none> 443/TCP <age>
  ok
