# Acting as users and groups: subresources, names, URLs, missing roles and aggregation.
$ kubectl auth whoami --as=jane --as-group=dev
  ATTRIBUTE VALUE
  Username jane
  Groups [dev system:authenticated]
$ kubectl auth whoami --as=system:serviceaccount:ci:bot
  ATTRIBUTE VALUE
  Username system:serviceaccount:ci:bot
  Groups [system:serviceaccounts system:serviceaccounts:ci system:authenticated]
$ kubectl auth can-i --list --as=jane
  Resources Non-Resource URLs Resource Names Verbs
  selfsubjectreviews.authentication.k8s.io [] [] [create]
  selfsubjectaccessreviews.authorization.k8s.io [] [] [create]
  selfsubjectrulesreviews.authorization.k8s.io [] [] [create]
                                                  [/api/*] [] [get]
                                                  [/api] [] [get]
                                                  [/apis/*] [] [get]
                                                  [/apis] [] [get]
                                                  [/healthz] [] [get]
                                                  [/healthz] [] [get]
                                                  [/livez] [] [get]
                                                  [/livez] [] [get]
                                                  [/openapi/*] [] [get]
                                                  [/openapi] [] [get]
                                                  [/readyz] [] [get]
                                                  [/readyz] [] [get]
                                                  [/version/] [] [get]
                                                  [/version/] [] [get]
                                                  [/version] [] [get]
                                                  [/version] [] [get]
$ kubectl auth can-i '*' '*'
  yes
$ kubectl create deploy web --image=nginx --replicas=0; kubectl run tool --image=nginx
  deployment.apps/web created
  pod/tool created
$ kubectl create role scale --verb=get,patch --resource=deployments,deployments/scale --resource-name=web; kubectl create rolebinding scale --role=scale --group=dev; sleep 2
  role.rbac.authorization.k8s.io/scale created
  rolebinding.rbac.authorization.k8s.io/scale created
$ dev='--as=jane --as-group=dev'
$ kubectl scale deploy web --replicas=0 $dev
  deployment.apps/web scaled
$ kubectl get deploy $dev
  Error from server (Forbidden): deployments.apps is forbidden: User "jane" cannot list resource "deployments" in API group "apps" in the namespace "default"
  [exit 1]
$ kubectl delete deploy web $dev
  Error from server (Forbidden): deployments.apps "web" is forbidden: User "jane" cannot delete resource "deployments" in API group "apps" in the namespace "default"
  [exit 1]
$ kubectl create role look --verb=get,list --resource=pods; kubectl create rolebinding look --role=look --user=jane; kubectl wait --for=condition=Ready pod/tool --timeout=60s
  role.rbac.authorization.k8s.io/look created
  rolebinding.rbac.authorization.k8s.io/look created
  pod/tool condition met
$ kubectl logs tool --as=jane
  Error from server (Forbidden): pods "tool" is forbidden: User "jane" cannot get resource "pods/log" in API group "" in the namespace "default"
  [exit 1]
$ kubectl exec tool --as=jane -- true
  error: unable to upgrade connection: pods "tool" is forbidden: User "jane" cannot create resource "pods/exec" in API group "" in the namespace "default"
  [exit 1]
$ kubectl delete pod tool --as=jane
  Error from server (Forbidden): pods "tool" is forbidden: User "jane" cannot delete resource "pods" in API group "" in the namespace "default"
  [exit 1]
$ kubectl get --raw /metrics --as=jane
  Error from server (Forbidden): forbidden: User "jane" cannot get path "/metrics"
  [exit 1]
$ kubectl auth can-i get /healthz --as=jane
  yes
$ kubectl create rolebinding lost --role=missing --user=joe; sleep 2; kubectl auth can-i get pods --as=joe
  rolebinding.rbac.authorization.k8s.io/lost created
  no - RBAC: role.rbac.authorization.k8s.io "missing" not found
  [exit 1]
$ kubectl create clusterrole nodes --verb=list --resource=nodes; kubectl label clusterrole nodes rbac.authorization.k8s.io/aggregate-to-view=true; kubectl create clusterrolebinding ed --clusterrole=edit --user=ed; sleep 3
  clusterrole.rbac.authorization.k8s.io/nodes created
  clusterrole.rbac.authorization.k8s.io/nodes labeled
  clusterrolebinding.rbac.authorization.k8s.io/ed created
$ kubectl get nodes -o name --as=ed
  node/lab-control-plane
  node/lab-worker
  node/lab-worker2
$ kubectl create rolebinding mine --clusterrole=admin --user=ed --as=ed
  error: failed to create rolebinding: rolebindings.rbac.authorization.k8s.io is forbidden: User "ed" cannot create resource "rolebindings" in API group "rbac.authorization.k8s.io" in the namespace "default"
  [exit 1]
$ kubectl get clusterroles -o name | grep -v system:
  clusterrole.rbac.authorization.k8s.io/admin
  clusterrole.rbac.authorization.k8s.io/cluster-admin
  clusterrole.rbac.authorization.k8s.io/edit
  clusterrole.rbac.authorization.k8s.io/nodes
  clusterrole.rbac.authorization.k8s.io/view
$ kubectl describe clusterrolebinding cluster-admin
  Name: cluster-admin
  Labels: kubernetes.io/bootstrapping=rbac-defaults
  Annotations: rbac.authorization.kubernetes.io/autoupdate: true
  Role:
    Kind: ClusterRole
    Name: cluster-admin
  Subjects:
    Kind Name Namespace
    ---- ---- ---------
    Group system:masters
