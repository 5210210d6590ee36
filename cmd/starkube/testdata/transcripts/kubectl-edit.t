# edit, diff, kustomize and the subcommands of apply.
$ cat > web.yaml <<'EOF'
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {app: web}}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: web, image: "nginx:1.27"}
EOF
$ kubectl diff -f web.yaml | grep -c '^+.*image: nginx'; kubectl apply -f web.yaml; sleep 2; kubectl diff -f web.yaml
  1
  deployment.apps/web created
$ sed s/1.27/1.28/ web.yaml | kubectl diff -f - > out.diff; echo "status $?"; grep -v -e LIVE -e MERGED -e ^@@ out.diff | grep '^[-+]'
  status 1
  - generation: 1
  + generation: 2
  - - image: nginx:1.27
  + - image: nginx:1.28
$ kubectl diff -f absent.yaml
  error: the path "absent.yaml" does not exist
  [exit 2]
$ sed s/1.27/1.28/ web.yaml | KUBECTL_EXTERNAL_DIFF=true kubectl diff -f -
$ KUBE_EDITOR='sed -i s/1.27$/1.28/' kubectl edit deployment web --record; sleep 2; kubectl rollout history deployment web
  Flag --record has been deprecated, --record will be removed in the future
  deployment.apps/web edited
  deployment.apps/web
  REVISION CHANGE-CAUSE
  1 <none>
  2 kubectl edit deployment web --record=true
$ EDITOR=true kubectl edit deployment web
  Edit cancelled, no changes made.
$ EDITOR='sed -i s/1.28$/1.29/' kubectl edit deployment web --output-patch
  Patch: {"spec":{"template":{"spec":{"$setElementOrder/containers":[{"name":"web"}],"containers":[{"image":"nginx:1.29","name":"web"}]}}}}
  deployment.apps/web edited
$ EDITOR='sed -i d' kubectl edit deployment web 2>&1 | grep -v copy
  error: deployments.apps "web" is invalid
  error: Edit cancelled, no valid changes were saved.
$ EDITOR=false kubectl edit deployment web 2>&1 | tail -1
  error: there was a problem with the editor "false"
$ EDITOR='head -5' kubectl edit deployment web
  # Please edit the object below. Lines beginning with a '#' will be ignored,
  # and an empty file will abort the edit. If an error occurs while saving this file will be
  # reopened with the relevant failures.
  #
  apiVersion: apps/v1
  Edit cancelled, no changes made.
$ EDITOR='sed -i s/1.28$/1.29/' kubectl edit deployment web -o name
  error: unable to match a printer suitable for the output format "name", allowed formats are: json,kyaml,yaml
  [exit 1]
$ printf '%s\n' 'grep "^# [d*]" "$1"' 'sed -i "s/^  replicas: 0/  replicas: -1/" "$1"' > negative.sh; EDITOR='sh negative.sh' kubectl edit deployment web 2>&1 | sed 's/".*kubectl-edit.*/FILE/'
  error: deployments.apps "web" is invalid
  # deployments.apps "web" was not valid:
  # * spec.replicas: Invalid value: -1: must be greater than or equal to 0
  A copy of your changes has been stored to FILE
  error: Edit cancelled, no valid changes were saved.
$ EDITOR='sed -i s/^kind:.*/kind:\x20StatefulSet/' kubectl edit deployment web 2>&1 | tail -1 | cut -c1-6
  error:
$ EDITOR='sed -i s/1.27$/1.26/' kubectl apply edit-last-applied deployment/web && kubectl apply view-last-applied deployment/web | grep image:
  deployment.apps/web edited
        - image: nginx:1.26
$ kubectl apply set-last-applied -f web.yaml && kubectl apply view-last-applied -f web.yaml | grep image:
  deployment.apps/web configured
        - image: nginx:1.27
$ EDITOR='sed -i s/web/api/' kubectl create --edit -f web.yaml
  deployment.apps/api created
$ kubectl apply -f web.yaml --record 2>/dev/null; kubectl apply -f web.yaml --record 2>/dev/null; kubectl get deployment web -o jsonpath='{.metadata.annotations.kubernetes\.io/change-cause}'
  deployment.apps/web configured
  deployment.apps/web unchanged
  kubectl apply --filename=web.yaml --record=true
$ sed 's/app: web/app: other/g' web.yaml | kubectl apply --force -f - && kubectl get deployment web -o jsonpath='{.spec.selector}'
  deployment.apps/web configured
  {"matchLabels":{"app":"other"}}
$ kubectl replace --force -f - < web.yaml
  deployment.apps "web" deleted from default namespace
  deployment.apps/web replaced
$ mkdir base prod; cp web.yaml base; echo 'resources: [web.yaml]' > base/kustomization.yaml; printf 'resources: [../base]\nnamePrefix: prod-\nconfigMapGenerator: [{name: env, literals: [A=b]}]\n' > prod/kustomization.yaml
$ kubectl kustomize prod | grep '^  name:'; kubectl apply -k prod; kubectl get -k prod -o name; kubectl delete -k prod
    name: prod-env-<hash>
    name: prod-web
  configmap/prod-env-<hash> created
  deployment.apps/prod-web created
  configmap/prod-env-<hash>
  deployment.apps/prod-web
  configmap "prod-env-<hash>" deleted from default namespace
  deployment.apps "prod-web" deleted from default namespace
$ kubectl apply -k prod -f web.yaml
  error: only one of -f or -k can be specified
  [exit 1]
$ conf() { echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: $1, labels: {set: x}}}" > $1.yml; }; conf one; conf two; kubectl apply -f '*.yml'
  configmap/one created
  configmap/two created
$ kubectl apply --prune -l set=x --prune-allowlist=core/v1/ConfigMap -f one.yml
  configmap/one unchanged
  configmap/two pruned
$ kubectl apply --server-side -f one.yml && kubectl get -f one.yml --show-managed-fields -o jsonpath='{.metadata.managedFields[*].manager}'
  configmap/one serverside-applied
  kubectl kubectl-last-applied
