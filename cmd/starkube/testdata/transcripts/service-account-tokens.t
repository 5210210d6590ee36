# A service account's tokens: who they are, what they may do, and when they stop working.
$ kubectl create sa bot; kubectl create rolebinding bot --clusterrole=view --serviceaccount=default:bot; sleep 2
  serviceaccount/bot created
  rolebinding.rbac.authorization.k8s.io/bot created
$ token=$(kubectl create token bot)
$ kubectl auth whoami --token=$token
  ATTRIBUTE VALUE
  Username system:serviceaccount:default:bot
  UID <uid>
  Groups [system:serviceaccounts system:serviceaccounts:default system:authenticated]
  Extra: authentication.kubernetes.io/credential-id [JTI=<uid>]
$ kubectl get configmaps --token=$token
  NAME DATA AGE
  kube-root-ca.crt 1 <age>
$ kubectl get secrets --token=$token
  Error from server (Forbidden): secrets is forbidden: User "system:serviceaccount:default:bot" cannot list resource "secrets" in API group "" in the namespace "default"
  [exit 1]
$ kubectl get pods --token=$token --as=jane
  Error from server (Forbidden): users "jane" is forbidden: User "system:serviceaccount:default:bot" cannot impersonate resource "users" in API group "" at the cluster scope
  [exit 1]
$ kubectl config set-credentials bot --token=$token; kubectl config set-context bot --cluster=lab --user=bot; kubectl --context=bot auth can-i create pods
  User "bot" set.
  Context "bot" created.
  no
  [exit 1]
$ kubectl get pods --token=nonsense
  error: You must be logged in to the server (Unauthorized)
  [exit 1]
$ kubectl get pods --token=$(kubectl create token bot --audience=vault)
  error: You must be logged in to the server (Unauthorized)
  [exit 1]
$ kubectl create token bot --duration=1m
  error: failed to create token: TokenRequest.authentication.k8s.io "" is invalid: spec.expirationSeconds: Invalid value: 60: may not specify a duration less than 10 minutes
  [exit 1]
$ kubectl create token nobody
  error: failed to create token: serviceaccounts "nobody" not found
  [exit 1]
$ echo "{apiVersion: authentication.k8s.io/v1, kind: TokenReview, spec: {token: $token}}" | kubectl create -f - -o jsonpath='{.status.authenticated} {.status.user.username} {.status.audiences}'
  true system:serviceaccount:default:bot ["https://kubernetes.default.svc.cluster.local"]
$ secret() { echo "{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token, metadata: {name: $1, annotations: {kubernetes.io/service-account.name: $1}}}" | kubectl create -f -; }; secret bot; secret nobody
  secret/bot created
  secret/nobody created
$ sleep 3; kubectl get secrets
  NAME TYPE DATA AGE
  bot kubernetes.io/service-account-token 3 <age>
$ kubectl auth whoami --token=$(kubectl get secret bot -o jsonpath='{.data.token}' | base64 -d)
  ATTRIBUTE VALUE
  Username system:serviceaccount:default:bot
  UID <uid>
  Groups [system:serviceaccounts system:serviceaccounts:default system:authenticated]
$ kubectl delete sa bot; sleep 15
  serviceaccount "bot" deleted from default namespace
$ kubectl get secrets
  No resources found in default namespace.
$ kubectl get configmaps --token=$token
  error: You must be logged in to the server (Unauthorized)
  [exit 1]
