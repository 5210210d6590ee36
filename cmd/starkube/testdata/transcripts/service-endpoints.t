# The objects behind a Service, and reaching it from a pod and through a forwarded port.
$ kubectl create deploy web --image=nginx --replicas=2; kubectl expose deploy web --port=80; kubectl run b --image=busybox -- sleep 999; kubectl wait --for=condition=Ready pod --all >/dev/null; sleep 3
  deployment.apps/web created
  service/web exposed
  pod/b created
$ kubectl get endpointslices -l kubernetes.io/service-name=web -o yaml | grep -v -e nodeName -e resourceVersion -e generation
  apiVersion: v1
  items:
  - addressType: IPv4
    apiVersion: discovery.k8s.io/v1
    endpoints:
    - addresses:
      - <ip>
      conditions:
        ready: true
        serving: true
        terminating: false
      targetRef:
        kind: Pod
        name: web-<hash>-<id>
        namespace: default
        uid: <uid>
    - addresses:
      - <ip>
      conditions:
        ready: true
        serving: true
        terminating: false
      targetRef:
        kind: Pod
        name: web-<hash>-<id>
        namespace: default
        uid: <uid>
    kind: EndpointSlice
    metadata:
      annotations:
        endpoints.kubernetes.io/last-change-trigger-time: "<time>"
      creationTimestamp: "<time>"
      generateName: web-
      labels:
        app: web
        endpointslice.kubernetes.io/managed-by: endpointslice-controller.k8s.io
        kubernetes.io/service-name: web
      name: web-<id>
      namespace: default
      ownerReferences:
      - apiVersion: v1
        blockOwnerDeletion: true
        controller: true
        kind: Service
        name: web
        uid: <uid>
      uid: <uid>
    ports:
    - name: ""
      port: 80
      protocol: TCP
  kind: List
  metadata:
$ kubectl get endpoints web -o yaml 2>/dev/null | grep -v -e nodeName -e resourceVersion
  apiVersion: v1
  kind: Endpoints
  metadata:
    annotations:
      endpoints.kubernetes.io/last-change-trigger-time: "<time>"
    creationTimestamp: "<time>"
    labels:
      app: web
      endpoints.kubernetes.io/managed-by: endpoint-controller
    name: web
    namespace: default
    uid: <uid>
  subsets:
  - addresses:
    - ip: <ip>
      targetRef:
        kind: Pod
        name: web-<hash>-<id>
        namespace: default
        uid: <uid>
    - ip: <ip>
      targetRef:
        kind: Pod
        name: web-<hash>-<id>
        namespace: default
        uid: <uid>
    ports:
    - port: 80
      protocol: TCP
$ kubectl create service clusterip none --tcp=80; kubectl create service clusterip head --clusterip=None; sleep 2; kubectl get endpointslices,endpoints 2>/dev/null
  service/none created
  service/head created
  NAME ADDRESSTYPE PORTS ENDPOINTS AGE
  endpointslice.discovery.k8s.io/head-<id> IPv4 <unset> <unset> <age>
  endpointslice.discovery.k8s.io/kubernetes IPv4 6443 172.18.0.2 <age>
  endpointslice.discovery.k8s.io/none-<id> IPv4 <unset> <unset> <age>
  endpointslice.discovery.k8s.io/web-<id> IPv4 80 <ip>,<ip> <age>
  NAME ENDPOINTS AGE
  endpoints/head <none> <age>
  endpoints/kubernetes 172.18.0.2:6443 <age>
  endpoints/none <none> <age>
  endpoints/web <ip>:80,<ip>:80 <age>
$ kubectl describe endpointslice -l kubernetes.io/service-name=none
  Name: none-<id>
  Namespace: default
  Labels: app=none
                endpointslice.kubernetes.io/managed-by=endpointslice-controller.k8s.io
                kubernetes.io/service-name=none
  Annotations: endpoints.kubernetes.io/last-change-trigger-time: <time>
  AddressType: IPv4
  Ports: <unset>
  Endpoints: <none>
  Events: <none>
$ kubectl exec b -- sh -c 'exec 2>&1; wget -qO- head; wget -qO- none; wget -qO- web.default.svc >/dev/null; echo $?; wget -qO- WEB. ; nslookup web.default.svc.cluster.local; nslookup kubernetes.default.svc.cluster.local >/dev/null; echo $?'
  wget: bad address 'head'
  wget: can't connect to remote host (<ip>): Connection refused
  0
  wget: bad address 'WEB.'
  Server: <ip>
  Address: <ip>:53
  Name: web.default.svc.cluster.local
  Address: <ip>
  0
$ kubectl run once --rm -i --restart=Never --image=busybox -q -- sh -c 'wget -qO- web | grep -c title; exit 2'
  1
  pod default/once terminated (Error)
  [exit 2]
$ kubectl patch deploy web -p '{"spec":{"template":{"spec":{"containers":[{"name":"nginx","readinessProbe":{"exec":{"command":["false"]},"periodSeconds":1}}]}}}}'; sleep 8; kubectl get endpoints web -o jsonpath='{.subsets[0].notReadyAddresses[*].ip} / {.subsets[0].addresses[*].ip}' 2>/dev/null
  deployment.apps/web patched
  <ip> / <ip> <ip>
$ kubectl describe endpoints web 2>/dev/null | grep -v Annot
  Name: web
  Namespace: default
  Labels: app=web
                endpoints.kubernetes.io/managed-by=endpoint-controller
  Subsets:
    Addresses: <ip>,<ip>
    NotReadyAddresses: <ip>
    Ports:
      Name Port Protocol
      ---- ---- --------
      <unset> 80 TCP
  Events: <none>
$ kubectl port-forward svc/web 18080:80 >/dev/null & sleep 3; curl -s localhost:18080 | grep -o '<title>.*'; curl -sS localhost:18081; curl -sI localhost:18080/x | head -1; curl -fsS localhost:18080/x; kill %1
  <title>Welcome to nginx!</title>
  curl: (7) Failed to connect to localhost port 18081 after 0 ms: Couldn't connect to server
  HTTP/1.1 404 Not Found
  curl: (22) The requested URL returned error: 404
