# A pod behind kubectl proxy, a port that is taken, and mapfile.
$ kubectl run web --image=nginx --port=80; kubectl wait --for=condition=Ready pod/web; kubectl exec web -- sh -c 'echo hello >/usr/share/nginx/html/index.html'
  pod/web created
  pod/web condition met
$ kubectl proxy >log & sleep 3; cat log
  Starting to serve on 127.0.0.1:8001
$ curl -s localhost:8001/api/v1/namespaces/default/pods/web/proxy/
  hello
$ curl -s -o /dev/null -w '%{http_code}\n' localhost:8001/api/v1/namespaces/default/configmaps -H 'Content-Type: application/json' -d '{"metadata": {"name": "posted"}}'
  201
$ kubectl proxy & wait $!
  error: listen tcp 127.0.0.1:8001: bind: address already in use
  [exit 1]
$ mapfile -t names < <(kubectl get configmaps -o name); echo "${#names[@]} ${names[1]}"
  2 configmap/posted
