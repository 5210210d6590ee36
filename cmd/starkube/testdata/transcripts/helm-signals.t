# Helm catches SIGINT and SIGTERM while it installs or upgrades. Any other ending leaves the release pending.
$ mkdir -p c/templates; printf 'apiVersion: v2\nname: c\nversion: 1.0.0\n' >c/Chart.yaml; echo 'tag: missing' >c/values.yaml
$ cat >c/templates/all.yaml <<'EOF'
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec: {containers: [{name: web, image: "nginx:{{ .Values.tag }}"}]}
{{- with .Values.hook }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $.Release.Name }}-hook
  annotations: {helm.sh/hook: {{ . }}, helm.sh/hook-delete-policy: hook-failed}
spec: {restartPolicy: Never, containers: [{name: main, image: busybox, command: [sleep, "300"]}]}
{{- end }}
EOF
$ past() { helm history $1 -o json | tr ',' '\n' | grep -E '"(status|description)'; }
$ timeout 4 helm install a c --wait; echo $?; past a
  Release a has been cancelled.
  Error: INSTALLATION FAILED: context canceled
  124
  "status":"failed"
  "description":"Release \"a\" failed: context canceled"}]
$ timeout -s INT 4 helm install b c --set hook=pre-install; echo $?; past b; kubectl get pod b-hook -o name
  Release b has been cancelled.
  Error: INSTALLATION FAILED: context canceled
  124
  "status":"failed"
  "description":"Release \"b\" failed: context canceled"}]
  pod/b-hook
$ timeout 4 helm install d c --rollback-on-failure; past d; kubectl get deploy d
  Release d has been cancelled.
  Error: INSTALLATION FAILED: release d failed, and has been uninstalled due to rollback-on-failure being set: context canceled
  Error: release: not found
  Error from server (NotFound): deployments.apps "d" not found
  [exit 1]
$ timeout -s KILL 4 helm install e c --rollback-on-failure 2>&1 | cat >/dev/null; past e
  "status":"pending-install"
  "description":"Initial install underway"}]
$ helm install e c; helm upgrade --install e c; helm rollback e; helm list -q --pending
  level=ERROR msg="release name check failed" error="cannot reuse a name that is still in use"
  Error: INSTALLATION FAILED: release name check failed: cannot reuse a name that is still in use
  Error: UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress
  Error: release has no 0 version
  e
$ helm uninstall e
  release "e" uninstalled
$ helm install f c --set tag=1 --wait >/dev/null; timeout 4 helm upgrade f c --set tag=missing --wait; past f
  Release f has been cancelled.
  level=WARN msg="upgrade failed" name=f error="context canceled"
  Error: UPGRADE FAILED: context canceled
  "status":"deployed"
  "description":"Install complete"}
  "status":"failed"
  "description":"Upgrade \"f\" failed: context canceled"}]
$ helm upgrade f c --set tag=1 --wait >/dev/null; timeout 4 helm upgrade f c --set tag=missing --rollback-on-failure; past f
  Release f has been cancelled.
  level=WARN msg="upgrade failed" name=f error="context canceled"
  Error: UPGRADE FAILED: release f failed, and has been rolled back due to rollback-on-failure being set: context canceled
  "status":"superseded"
  "description":"Install complete"}
  "status":"failed"
  "description":"Upgrade \"f\" failed: context canceled"}
  "status":"superseded"
  "description":"Upgrade complete"}
  "status":"failed"
  "description":"Upgrade \"f\" failed: context canceled"}
  "status":"deployed"
  "description":"Rollback to 3"}]
$ timeout 4 helm rollback f 2 --wait; echo $?; past f | tail -n 4
  124
  "status":"deployed"
  "description":"Rollback to 3"}
  "status":"pending-rollback"
  "description":"Rollback to 2"}]
$ helm upgrade f c; kubectl delete secret -l name=f,status=pending-rollback; helm upgrade f c --set tag=1 | grep REVISION
  Error: UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress
  secret "sh.helm.release.v1.f.v6" deleted from default namespace
  REVISION: 6
$ timeout -s HUP 4 helm upgrade f c --set hook=pre-upgrade 2>&1 | cat >/dev/null; past f | tail -n 2
  "status":"pending-upgrade"
  "description":"Preparing upgrade"}]
$ helm install g c --set hook=pre-delete >/dev/null; timeout 4 helm uninstall g; past g
  "status":"uninstalling"
  "description":"Deletion in progress (or silently failed)"}]
$ helm upgrade --install h c --wait & sleep 4; kill $!; wait $!; echo $?; past h
  Release "h" does not exist. Installing it now.
  Release h has been cancelled.
  Error: context canceled
  1
  "status":"failed"
  "description":"Release \"h\" failed: context canceled"}]
$ helm install i c --set hook=test >/dev/null; timeout 4 helm test i; helm status i | grep -E 'STATUS|Phase'
  STATUS: deployed
  NAME READY STATUS RESTARTS AGE
  Phase: Running
