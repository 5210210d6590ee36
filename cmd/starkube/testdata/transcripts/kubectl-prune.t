# Pruning and its warning, and who owns what controllers write.
$ for name in a b c; do kubectl create configmap $name --dry-run=client -o yaml | kubectl label --local -f - set=x -o yaml > $name.yaml; done; kubectl apply -f .
  configmap/a created
  configmap/b created
  configmap/c created
$ kubectl diff -f a.yaml --prune -l set=x 2>/dev/null | grep '^-  name:'
  - name: b
  - name: c
$ kubectl apply -f a.yaml -f b.yaml --prune -l set=x 2>/dev/null
  configmap/a unchanged
  configmap/b unchanged
  configmap/c pruned
$ kubectl apply -f a.yaml --prune -l set=x 2>&1 | sed 's/^W[0-9].* prune.go:[0-9]*. //' | cut -c1-60
  configmap/a unchanged
  Deprecated: kubectl apply will no longer prune non-namespace
  configmap/b pruned
  Warning: v1 Endpoints is deprecated in v1.33+; use discovery
$ owners() { kubectl get $1 --show-managed-fields -o jsonpath='{range .metadata.managedFields[*]}{.manager} {.operation} {.subresource}{"\n"}{end}'; }
$ kubectl create deployment web --image=nginx; kubectl run solo --image=nginx; kubectl wait --for=condition=Ready pod/solo; kubectl rollout status deployment/web | tail -1; owners deployment/web; owners pod/solo
  deployment.apps/web created
  pod/solo created
  pod/solo condition met
  deployment "web" successfully rolled out
  kubectl-create Update
  kube-controller-manager Update status
  kubectl-run Update
  kubelet Update status
$ kubectl auth can-i create pods/portforward --as=jane; kubectl create rolebinding jane --clusterrole=view --user=jane; sleep 1; kubectl port-forward solo 8080:80 --as=jane
  no
  rolebinding.rbac.authorization.k8s.io/jane created
  error: error upgrading connection: unable to upgrade connection: pods "solo" is forbidden: User "jane" cannot create resource "pods/portforward" in API group "" in the namespace "default"
  [exit 1]
$ helm list --kube-context nope
  Error: kubernetes cluster unreachable: context "nope" does not exist
  [exit 1]
