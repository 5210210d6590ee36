# kubectl config edits the lab's own kubeconfig.
$ kubectl config current-context
  lab
$ kubectl create namespace shop && kubectl config set-context --current --namespace=shop && kubectl get secrets
  namespace/shop created
  Context "lab" modified.
  No resources found in shop namespace.
$ kubectl config view --minify -o jsonpath='{..namespace}'
  shop
$ kubectl config set-context system --cluster=lab --user=lab --namespace=kube-node-lease && kubectl config get-contexts
  Context "system" created.
  CURRENT NAME CLUSTER AUTHINFO NAMESPACE
  * lab lab lab shop
            system lab lab kube-node-lease
$ kubectl --context system get secrets; kubectl get secrets -n default
  No resources found in kube-node-lease namespace.
  No resources found in default namespace.
$ kubectl config use-context nope
  error: no context exists with the name: "nope"
  [exit 1]
$ kubectl config use-context system && kubectl config rename-context system leases && kubectl config current-context
  Switched to context "system".
  Context "system" renamed to "leases".
  leases
$ kubectl config view --raw --flatten > copy.conf; kubectl --kubeconfig copy.conf config use-context lab && kubectl --kubeconfig copy.conf get secrets; kubectl get secrets
  Switched to context "lab".
  No resources found in shop namespace.
  No resources found in kube-node-lease namespace.
$ KUBECONFIG=copy.conf kubectl get secrets
  No resources found in shop namespace.
$ kubectl --kubeconfig absent.conf get secrets
  error: stat absent.conf: no such file or directory
  [exit 1]
$ kubectl config use-context lab && kubectl config delete-context leases | cut -d' ' -f1-3; kubectl config unset contexts.lab.namespace && kubectl get secrets
  Switched to context "lab".
  deleted context leases
  Property "contexts.lab.namespace" unset.
  No resources found in default namespace.
