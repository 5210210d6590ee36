# Hooks, failed waits and their rollback, kept objects, definitions, conflicts and ownership.
$ mkdir -p c/templates c/crds
$ printf 'apiVersion: v2\nname: c\nversion: 1.0.0\nappVersion: "7"\n' >c/Chart.yaml
$ printf 'hook: "true"\ntag: latest\ncolour: red\n' >c/values.yaml
$ cat >c/crds/widgets.yaml <<'EOF'
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
EOF
$ cat >c/templates/all.yaml <<'EOF'
apiVersion: example.com/v1
kind: Widget
metadata: {name: w}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kept
  annotations: {helm.sh/resource-policy: keep}
data:
  colour: {{ .Values.colour }}
  seen: {{ (lookup "v1" "ConfigMap" .Release.Namespace "kept").kind | default "nothing" }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "nginx:{{ .Values.tag }}"}]}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: migrate, image: busybox, command: [{{ .Values.hook | quote }}]}]
---
apiVersion: v1
kind: Pod
metadata:
  name: check
  annotations: {helm.sh/hook: test}
spec:
  restartPolicy: Never
  containers: [{name: check, image: busybox, command: [sh, -c, "echo checked; exit 1"]}]
EOF
$ helm install r c -n shop --create-namespace --wait | grep -v DEPLOYED
  NAME: r
  NAMESPACE: shop
  STATUS: deployed
  REVISION: 1
  DESCRIPTION: Install complete
$ kubectl config set-context --current --namespace=shop >/dev/null
$ kubectl get job,widget,deploy -o name
  widget.example.com/w
  deployment.apps/web
$ kubectl get cm kept -o jsonpath='{.data.seen} {.metadata.managedFields[*].manager} {.metadata.managedFields[*].operation}{"\n"}'
  nothing helm Apply
$ helm install other c
  Error: INSTALLATION FAILED: unable to continue with install: ConfigMap "kept" in namespace "shop" exists and cannot be imported into the current release: invalid ownership metadata; annotation validation error: key "meta.helm.sh/release-name" must equal "other": current value is "r"
  [exit 1]
$ helm upgrade r c --set hook=false
  level=WARN msg="upgrade failed" name=r error="pre-upgrade hooks failed: resource Job/shop/migrate not ready. status: Failed, message: Job Failed. failed: 1/1"
  Error: UPGRADE FAILED: pre-upgrade hooks failed: resource Job/shop/migrate not ready. status: Failed, message: Job Failed. failed: 1/1
  [exit 1]
$ helm upgrade r c --set tag=missing --rollback-on-failure --timeout 10s 2>&1 | grep -v ^level
  Error: UPGRADE FAILED: release r failed, and has been rolled back due to rollback-on-failure being set: resource Deployment/shop/web not ready. status: InProgress, message: Pending termination: 1
  context deadline exceeded
$ helm history r -o yaml | grep -E 'revision|status' | grep -v -e message -e rollback_
    revision: 1
    status: superseded
    revision: 2
    status: failed
    revision: 3
    status: failed
    revision: 4
    status: deployed
$ kubectl get cm kept -o jsonpath='{.data.seen}{"\n"}'
  nothing
$ helm test r --logs 2>&1 | grep -v -i -e ^last -e "^POD LOGS: check"
  NAME: r
  NAMESPACE: shop
  STATUS: deployed
  REVISION: 4
  DESCRIPTION: Rollback to 1
  TEST SUITE: check
  Phase: Failed
  checked
  Error: resource Pod/shop/check not ready. status: Failed, message: pod check failed
$ helm status r | grep -A2 '==> v1/ConfigMap'
  ==> v1/ConfigMap
  NAME DATA AGE
  kept 2 <age>
$ helm get metadata r | grep -v -e DEPLOYED_AT -e LABELS
  NAME: r
  CHART: c
  VERSION: 1.0.0
  APP_VERSION: 7
  ANNOTATIONS:
  DEPENDENCIES:
  NAMESPACE: shop
  REVISION: 4
  STATUS: deployed
  APPLY_METHOD: server-side apply
$ kubectl patch cm kept -p '{"data": {"colour": "blue"}}'
  configmap/kept patched
$ helm upgrade r c --no-hooks 2>&1 | grep -o 'conflict with "[a-z-]*"' | tail -1
  conflict with "kubectl-patch"
$ helm upgrade r c --no-hooks --force-conflicts | grep -v DEPLOYED
  Release "r" has been upgraded. Happy Helming!
  NAME: r
  NAMESPACE: shop
  STATUS: deployed
  REVISION: 6
  DESCRIPTION: Upgrade complete
$ helm uninstall r --keep-history --wait
  These resources were kept due to the resource policy:
  [ConfigMap] kept
  release "r" uninstalled
$ helm list --time-format - -o json
  [{"name":"r","namespace":"shop","revision":"6","updated":"-","status":"uninstalled","chart":"c-1.0.0","app_version":"7"}]
$ helm upgrade --install r c --no-hooks | grep -v DEPLOYED
  Release "r" does not exist. Installing it now.
  NAME: r
  NAMESPACE: shop
  STATUS: deployed
  REVISION: 7
  DESCRIPTION: Install complete
$ helm get values r
  USER-SUPPLIED VALUES:
  null
$ helm status nope
  Error: release: not found
  [exit 1]
$ helm rollback r 99
  Error: release has no 99 version
  [exit 1]
