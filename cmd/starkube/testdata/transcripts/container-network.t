# Names, named ports, affinity, Services without a selector, and nginx as a proxy.
$ kubectl apply -f - <<'EOF'
apiVersion: v1
kind: Pod
metadata: {name: a, labels: {app: s}}
spec:
  hostname: a
  subdomain: peers
  containers: [{name: c, image: busybox, command: [sh, -c, "hostname >/tmp/index.html; httpd -f -p 8001 -h /tmp"], ports: [{name: web, containerPort: 8001}]}]
---
apiVersion: v1
kind: Pod
metadata: {name: b, labels: {app: s}}
spec:
  containers: [{name: c, image: busybox, command: [sh, -c, "hostname >/tmp/index.html; httpd -p 8002 -h /tmp; sleep 3600"], ports: [{name: web, containerPort: 8002}]}]
---
{apiVersion: v1, kind: Service, metadata: {name: named}, spec: {selector: {app: s}, ports: [{port: 80, targetPort: web}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: sticky}, spec: {selector: {app: s}, sessionAffinity: ClientIP, ports: [{port: 80, targetPort: web}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: peers}, spec: {selector: {app: s}, clusterIP: None}}
---
{apiVersion: v1, kind: Service, metadata: {name: manual}, spec: {ports: [{port: 80}]}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: site}
data:
  default.conf: |
    server {
      listen 8080;
      location = /hello { return 200 "hello $uri\n"; }
      location /old { return 301 /hello; }
      location /app/ { proxy_pass http://a.peers:8001/; }
      location /down { proxy_pass http://a.peers:9; }
      location / { return 403; }
    }
EOF
  pod/a created
  pod/b created
  service/named created
  service/sticky created
  service/peers created
  service/manual created
  configmap/site created
$ kubectl wait --for=condition=Ready pod --all; sleep 4
  pod/a condition met
  pod/b condition met
$ echo "{apiVersion: v1, kind: Endpoints, metadata: {name: manual}, subsets: [{addresses: [{ip: $(kubectl get pod b -o jsonpath='{.status.podIP}')}], ports: [{port: 8002}]}]}" | kubectl apply -f - 2>/dev/null
  endpoints/manual created
$ echo '{apiVersion: v1, kind: Pod, metadata: {name: proxy}, spec: {containers: [{name: c, image: nginx, volumeMounts: [{name: v, mountPath: /etc/nginx/conf.d}]}], volumes: [{name: v, configMap: {name: site}}]}}' | kubectl apply -f -
  pod/proxy created
$ kubectl label pod proxy app=proxy; kubectl expose pod proxy --port=8080; kubectl wait --for=condition=Ready pod/proxy; sleep 4
  pod/proxy labeled
  service/proxy exposed
  pod/proxy condition met
$ box() { kubectl exec a -- sh -c "exec 2>&1; $1"; }
$ box 'for i in $(seq 30); do wget -qO- named; done | sort -u; for i in $(seq 10); do wget -qO- sticky; done | sort -u | wc -l; wget -qO- manual'
  a
  b
  1
  b
$ kubectl get endpointslices -l kubernetes.io/service-name=named -o jsonpath='{range .items[*]}{.ports[0].port}{"\n"}{end}' | sort
  8001
  8002
$ kubectl get endpointslices -l kubernetes.io/service-name=manual -o jsonpath='{.items[0].metadata.labels}'
  {"endpointslice.kubernetes.io/managed-by":"endpointslicemirroring-controller.k8s.io","kubernetes.io/service-name":"manual"}
$ box 'wget -qO- a.peers:8001; nslookup a.peers.default.svc.cluster.local | grep -A1 Name; nslookup b.peers.default.svc.cluster.local | sort -u'
  a
  Name: a.peers.default.svc.cluster.local
  Address: <ip>
  ** server can't find b.peers.default.svc.cluster.local: NXDOMAIN
  Address: <ip>:53
  Server: <ip>
$ box 'nslookup 10.96.0.1; nc localhost 1; nc nope 1'
  Server: <ip>
  Address: <ip>:53
  1.0.96.10.in-addr.arpa name = kubernetes.default.svc.cluster.local
  nc: can't connect to remote host (127.0.0.1): Connection refused
  nc: bad address 'nope'
  command terminated with exit code 1
  [exit 1]
$ box 'cd /; wget proxy:8080/hello; wget -q proxy:8080/hello; wget --spider proxy:8080/hello'
  Connecting to proxy:8080 (<ip>:8080)
  saving to 'hello'
  hello 100% |********************************| 13 0:00:00 ETA
  'hello' saved
  wget: can't open 'hello': File exists
  Connecting to proxy:8080 (<ip>:8080)
  remote file exists
$ box 'for path in old app/ down other; do wget -qO- proxy:8080/$path; done'
  hello /hello
  a
  wget: server returned error: HTTP/1.1 502 Bad Gateway
  wget: server returned error: HTTP/1.1 403 Forbidden
  command terminated with exit code 1
  [exit 1]
$ kubectl delete svc named; sleep 3; kubectl get endpoints,endpointslices -o name 2>/dev/null | grep -c named
  service "named" deleted from default namespace
  0
  [exit 1]
