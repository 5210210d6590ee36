# A webhook that nothing serves blocks what it matches until its failure policy is Ignore.
$ echo '{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: guard}, webhooks: [{name: guard.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {name: guard, namespace: default, path: /check}}, rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, DELETE], resources: [pods]}]}]}' | kubectl apply -f -; sleep 3
  validatingwebhookconfiguration.admissionregistration.k8s.io/guard created
$ kubectl run web --image=nginx
  Error from server (InternalError): Internal error occurred: failed calling webhook "guard.example.com": failed to call webhook: Post "https://guard.default.svc:443/check?timeout=10s": service "guard" not found
  [exit 1]
$ kubectl create deploy web --image=nginx; sleep 3
  deployment.apps/web created
$ kubectl get deploy web -o jsonpath='{.status.conditions[?(@.type=="ReplicaFailure")].reason}'
  FailedCreate
$ kubectl patch validatingwebhookconfiguration guard --type=json -p '[{"op":"replace","path":"/webhooks/0/failurePolicy","value":"Ignore"}]'
  validatingwebhookconfiguration.admissionregistration.k8s.io/guard patched
$ kubectl rollout status deploy/web --timeout=120s | tail -1
  deployment "web" successfully rolled out
