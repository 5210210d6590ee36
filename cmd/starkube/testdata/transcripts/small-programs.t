# Programs of a container, and checks of the server, that no larger transcript reaches.
$ kubectl run box --image=busybox -- sleep 3600; kubectl wait --for=condition=Ready pod/box --timeout=60s
  pod/box created
  pod/box condition met
$ kubectl exec box -- sh -c 'arch; which sh >/dev/null && echo found; which nope; echo $?'
  x86_64
  found
  1
$ kubectl exec box -- sh -c 'ifconfig eth0 | grep -c "inet addr:$(hostname -i)"; ifconfig lo | grep -o "inet addr:[0-9.]*"'
  1
  inet addr:127.0.0.1
$ kubectl exec box -- sh -c 'mkdir /www; echo hi > /www/index.html; httpd -p 8080 -h /www; netstat -ltn | grep -c ":8080 .*LISTEN"'
  1
$ kubectl exec box -- sh -c 'printf "GET / HTTP/1.0\r\n\r\n" | nc localhost 8080 | tr -d "\r" | sed -n "1p;\$p"'
  HTTP/1.1 200 OK
  hi
$ kubectl exec box -- sh -c '(echo pong | nc -l -p 9000 > /tmp/heard) & sleep 1; echo ping | nc localhost 9000; wait; cat /tmp/heard'
  pong
  ping
$ kubectl apply -f - <<'EOF'
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: a}
spec: {replicas: 0, selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}}, spec: {containers: [{name: c, image: nginx}]}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: b}
spec: {replicas: 0, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: nginx}]}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: c}
spec: {selector: {matchLabels: {a: c}}, template: {metadata: {labels: {a: c}}, spec: {nodeSelector: {disk: none}, containers: [{name: c, image: nginx}]}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: d}
spec: {minAvailable: 1, selector: {matchLabels: {a: d}}}
EOF
  replicaset.apps/a created
  statefulset.apps/b created
  daemonset.apps/c created
  poddisruptionbudget.policy/d created
$ kubectl patch replicaset a --subresource=status --type=merge -p '{"status":{"readyReplicas":2}}'
  The ReplicaSet "a" is invalid: status.readyReplicas: Invalid value: 2: cannot be greater than status.replicas
  [exit 1]
$ kubectl patch statefulset b --subresource=status --type=merge -p '{"status":{"readyReplicas":2}}'
  The StatefulSet "b" is invalid: status.readyReplicas: Invalid value: 2: cannot be greater than status.replicas
  [exit 1]
$ kubectl patch daemonset c --subresource=status --type=merge -p '{"status":{"numberReady":-1}}'
  The DaemonSet "c" is invalid: status.numberReady: Invalid value: -1: must be greater than or equal to 0
  [exit 1]
$ kubectl patch pdb d --subresource=status --type=merge -p '{"status":{"currentHealthy":-1}}'
  The PodDisruptionBudget "d" is invalid: status.currentHealthy: Invalid value: -1: must be greater than or equal to 0
  [exit 1]
$ echo '{"apiVersion":"authorization.k8s.io/v1","kind":"LocalSubjectAccessReview","metadata":{"namespace":"default"},"spec":{"user":"ann","resourceAttributes":{"namespace":"default","verb":"get","resource":"pods"}}}' | kubectl create -f - -o jsonpath='{.status.allowed}{"\n"}'
  false
$ helm create app >/dev/null; helm create app/charts/part >/dev/null; helm lint app --with-subcharts 2>&1 | grep -e Linting -e linted
  ==> Linting app
  ==> Linting app/charts/part
  Error: 2 chart(s) linted, 1 chart(s) failed
$ helm install app ./app --set replicaCount=0,part.replicaCount=0 >/dev/null; helm get values app; helm get all app --template '{{.Release.Name}} {{.Release.Version}}'; echo
  USER-SUPPLIED VALUES:
  part:
    replicaCount: 0
  replicaCount: 0
  app 1
