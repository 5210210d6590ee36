# kubectl proxy serves the API without credentials, as the user who started it.
$ kubectl proxy >admin.log 2>&1 & ADMIN=$!; kubectl proxy --port=8002 --as=jane >/dev/null 2>&1 & JANE=$!; sleep 3; cat admin.log
  Starting to serve on 127.0.0.1:8001
$ curl -s localhost:8001/api/
  {
    "kind": "APIVersions",
    "versions": [
      "v1"
    ],
    "serverAddressByClientCIDRs": [
      {
        "clientCIDR": "0.0.0.0/0",
        "serverAddress": "172.18.0.2:6443"
      }
    ]
  }
$ curl -s localhost:8001/api/v1/namespaces/default/configmaps -H 'Content-Type: application/json' -d '{"metadata": {"name": "a"}}' -o /dev/null -w '%{http_code}\n'; kubectl get configmap a -o name
  201
  configmap/a
$ curl -s localhost:8002/api/v1/namespaces/default/configmaps/a
  {
    "kind": "Status",
    "apiVersion": "v1",
    "metadata": {},
    "status": "Failure",
    "message": "configmaps \"a\" is forbidden: User \"jane\" cannot get resource \"configmaps\" in API group \"\" in the namespace \"default\"",
    "reason": "Forbidden",
    "details": {
      "name": "a",
      "kind": "configmaps"
    },
    "code": 403
  }
$ kill $ADMIN $JANE; sleep 1; curl -s localhost:8001/api/
  [exit 7]
