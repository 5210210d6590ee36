# A status that leaves one claim unnamed does not keep another from being made.
$ kubectl run a --image=nginx:1.27 --overrides='{"spec":{"resourceClaims":[{"name":"made","resourceClaimTemplateName":"gpu"},{"name":"own","resourceClaimName":"gpu"}]}}'
  pod/a created
$ kubectl patch pod a --subresource=status -p '{"status":{"resourceClaimStatuses":[{"name":"own"}]}}'
  pod/a patched
$ echo '{"apiVersion":"resource.k8s.io/v1","kind":"ResourceClaimTemplate","metadata":{"name":"gpu"},"spec":{"spec":{}}}' | kubectl create -f -
  resourceclaimtemplate.resource.k8s.io/gpu created
$ sleep 15; kubectl get pod a -o jsonpath='{range .status.resourceClaimStatuses[*]}{.name}{"\n"}{end}' | sort
  made
  own
