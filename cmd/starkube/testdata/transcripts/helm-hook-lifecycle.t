# Hooks that delete themselves, fail, time out and clean up; their order, and what they leave behind.
$ mkdir -p c/templates; printf 'apiVersion: v2\nname: c\nversion: 1.0.0\n' >c/Chart.yaml
$ printf 'run: "true"\nwhen: pre-install\npolicy: before-hook-creation\n' >c/values.yaml
$ cat >c/templates/all.yaml <<'EOF'
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}-main}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-early
  annotations: {helm.sh/hook: {{ quote .Values.when }}, helm.sh/hook-weight: "-5", helm.sh/hook-delete-policy: {{ quote .Values.policy }}}
data: {word: early}
---
{{- if .Values.pod }}
apiVersion: v1
kind: Pod
{{- else }}
apiVersion: batch/v1
kind: Job
{{- end }}
metadata:
  name: {{ .Release.Name }}-hook
  annotations:
    helm.sh/hook: {{ .Values.when }}
    helm.sh/hook-delete-policy: {{ .Values.policy }}
    {{- with .Values.logs }}
    helm.sh/hook-output-log-policy: {{ . }}
    {{- end }}
spec:
{{- if not .Values.pod }}
  backoffLimit: 0
  {{- if .Values.brief }}
  ttlSecondsAfterFinished: 0
  {{- end }}
  template:
    spec:
{{- end }}
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
      - name: main
        image: busybox
        command: [sh, -c, {{ quote .Values.run }}]
        envFrom: [{configMapRef: {name: {{ .Release.Name }}-early}}]
EOF
$ left() { kubectl get cm,job -o name | grep "/$1-"; helm history $1 -o json | tr ',' '\n' | grep -E '"(status|description)'; }
$ helm install a c --set brief=true --set 'when=pre-install\,post-install' --timeout 40s | grep STATUS; sleep 3; left a
  STATUS: deployed
  configmap/a-early
  configmap/a-main
  "status":"deployed"
  "description":"Install complete"}]
$ helm install b c --set brief=true --set 'run=exit 3' --timeout 20s; sleep 3; left b
  Error: INSTALLATION FAILED: failed pre-install: resource Job/default/b-hook not ready. status: Failed, message: Job Failed. failed: 1/1
  configmap/b-early
  "status":"failed"
  "description":"Release \"b\" failed: failed pre-install: resource Job/default/b-hook not ready. status: Failed
$ helm install d c --set 'run=exit 3' --set policy=hook-failed --set when=post-install; left d
  Error: INSTALLATION FAILED: failed post-install: resource Job/default/d-hook not ready. status: Failed, message: Job Failed. failed: 1/1
  configmap/d-early
  configmap/d-main
  "status":"failed"
  "description":"Release \"d\" failed: failed post-install: resource Job/default/d-hook not ready. status: Failed
$ helm install e c --set 'run=echo $word; exit 3' --set policy=hook-succeeded --set logs=hook-failed; left e
  level=INFO msg=early
  Error: INSTALLATION FAILED: failed pre-install: resource Job/default/e-hook not ready. status: Failed, message: Job Failed. failed: 1/1
  job.batch/e-hook
  "status":"failed"
  "description":"Release \"e\" failed: failed pre-install: resource Job/default/e-hook not ready. status: Failed
$ helm upgrade e c --set policy=hook-succeeded --set when=pre-upgrade 2>&1 | grep -v DEPLOYED; left e
  level=WARN msg="upgrade failed" name=e error="pre-upgrade hooks failed: warning: Hook pre-upgrade c/templates/all.yaml failed: server-side apply failed for object default/e-hook batch/v1, Kind=Job: Job.batch \"e-hook\" is invalid: spec.template: Invalid value: {\"labels\":{\"batch.kubernetes.io/controller-uid\":\"<uid>\",\"batch.kubernetes.io/job-name\":\"e-hook\",\"controller-uid\":\"<uid>\",\"job-name\":\"e-hook\"},\"Spec\":{\"Volumes\":null,\"InitContainers\":null,\"Containers\":[{\"Name\":\"main\",\"Image\":\"busybox\",\"Command\":[\"sh\",\"-c\",\"true\"],\"Args\":null,\"WorkingDir\":\"\",\"Ports\":null,\"EnvFrom\":[{\"Prefix\":\"\",\"ConfigMapRef\":{\"Name\":\"e-early\",\"Optional\":null},\"SecretRef\":null}],\"Env\":null,\"Resources\":{\"Limits\":null,\"Requests\":null,\"Claims\":null},\"ResizePolicy\":null,\"RestartPolicy\":null,\"RestartPolicyRules\":null,\"VolumeMounts\":null,\"VolumeDevices\":null,\"LivenessProbe\":null,\"ReadinessProbe\":null,\"StartupProbe\":null,\"Lifecycle\":null,\"TerminationMessagePath\":\"/dev/termination-log\",\"TerminationMessagePolicy\":\"File\",\"ImagePullPolicy\":\"Always\",\"SecurityContext\":null,\"Stdin\":false,\"StdinOnce\":false,\"TTY\":false}],\"EphemeralContainers\":null,\"RestartPolicy\":\"Never\",\"TerminationGracePeriodSeconds\":1,\"ActiveDeadlineSeconds\":null,\"DNSPolicy\":\"ClusterFirst\",\"NodeSelector\":null,\"ServiceAccountName\":\"\",\"AutomountServiceAccountToken\":null,\"NodeName\":\"\",\"SecurityContext\":{\"HostNetwork\":false,\"HostPID\":false,\"HostIPC\":false,\"ShareProcessNamespace\":null,\"HostUsers\":null,\"SELinuxOptions\":null,\"WindowsOptions\":null,\"RunAsUser\":null,\"RunAsGroup\":null,\"RunAsNonRoot\":null,\"SupplementalGroups\":null,\"SupplementalGroupsPolicy\":null,\"FSGroup\":null,\"FSGroupChangePolicy\":null,\"Sysctls\":null,\"SeccompProfile\":null,\"AppArmorProfile\":null,\"SELinuxChangePolicy\":null},\"ImagePullSecrets\":null,\"Hostname\":\"\",\"Subdomain\":\"\",\"SetHostnameAsFQDN\":null,\"Affinity\":null,\"SchedulerName\":\"default-scheduler\",\"Tolerations\":null,\"HostAliases\":null,\"PriorityClassName\":\"\",\"Priority\":null,\"PreemptionPolicy\":null,\"DNSConfig\":null,\"ReadinessGates\":null,\"RuntimeClassName\":null,\"Overhead\":null,\"EnableServiceLinks\":null,\"TopologySpreadConstraints\":null,\"OS\":null,\"SchedulingGates\":null,\"ResourceClaims\":null,\"Resources\":null,\"HostnameOverride\":null}}: field is immutable"
  Error: UPGRADE FAILED: pre-upgrade hooks failed: warning: Hook pre-upgrade c/templates/all.yaml failed: server-side apply failed for object default/e-hook batch/v1, Kind=Job: Job.batch "e-hook" is invalid: spec.template: Invalid value: {"labels":{"batch.kubernetes.io/controller-uid":"<uid>","batch.kubernetes.io/job-name":"e-hook","controller-uid":"<uid>","job-name":"e-hook"},"Spec":{"Volumes":null,"InitContainers":null,"Containers":[{"Name":"main","Image":"busybox","Command":["sh","-c","true"],"Args":null,"WorkingDir":"","Ports":null,"EnvFrom":[{"Prefix":"","ConfigMapRef":{"Name":"e-early","Optional":null},"SecretRef":null}],"Env":null,"Resources":{"Limits":null,"Requests":null,"Claims":null},"ResizePolicy":null,"RestartPolicy":null,"RestartPolicyRules":null,"VolumeMounts":null,"VolumeDevices":null,"LivenessProbe":null,"ReadinessProbe":null,"StartupProbe":null,"Lifecycle":null,"TerminationMessagePath":"/dev/termination-log","TerminationMessagePolicy":"File","ImagePullPolicy":"Always","SecurityContext":null,"Stdin":false,"StdinOnce":false,"TTY":false}],"EphemeralContainers":null,"RestartPolicy":"Never","TerminationGracePeriodSeconds":1,"ActiveDeadlineSeconds":null,"DNSPolicy":"ClusterFirst","NodeSelector":null,"ServiceAccountName":"","AutomountServiceAccountToken":null,"NodeName":"","SecurityContext":{"HostNetwork":false,"HostPID":false,"HostIPC":false,"ShareProcessNamespace":null,"HostUsers":null,"SELinuxOptions":null,"WindowsOptions":null,"RunAsUser":null,"RunAsGroup":null,"RunAsNonRoot":null,"SupplementalGroups":null,"SupplementalGroupsPolicy":null,"FSGroup":null,"FSGroupChangePolicy":null,"Sysctls":null,"SeccompProfile":null,"AppArmorProfile":null,"SELinuxChangePolicy":null},"ImagePullSecrets":null,"Hostname":"","Subdomain":"","SetHostnameAsFQDN":null,"Affinity":null,"SchedulerName":"default-scheduler","Tolerations":null,"HostAliases":null,"PriorityClassName":"","Priority":null,"PreemptionPolicy":null,"DNSConfig":null,"ReadinessGates":null,"RuntimeClassName":null,"Overhead":null,"EnableServiceLinks":null,"TopologySpreadConstraints":null,"OS":null,"SchedulingGates":null,"ResourceClaims":null,"Resources":null,"HostnameOverride":null}}: field is immutable
  configmap/e-early
  job.batch/e-hook
  "status":"failed"
  "description":"Release \"e\" failed: failed pre-install: resource Job/default/e-hook not ready. status: Failed
  "status":"failed"
  "description":"Upgrade \"e\" failed: pre-upgrade hooks failed: warning: Hook pre-upgrade c/templates/all.yaml failed: server-side apply failed for object default/e-hook batch/v1
$ helm install f c --set 'run=sleep 300' --timeout 5s; left f
  Error: INSTALLATION FAILED: failed pre-install: resource Job/default/f-hook not ready. status: InProgress, message: Job in progress
  context deadline exceeded
  configmap/f-early
  job.batch/f-hook
  "status":"failed"
  "description":"Release \"f\" failed: failed pre-install: resource Job/default/f-hook not ready. status: InProgress
$ helm install f c
  level=ERROR msg="release name check failed" error="cannot reuse a name that is still in use"
  Error: INSTALLATION FAILED: release name check failed: cannot reuse a name that is still in use
  [exit 1]
$ helm install g c --set pod=true --set 'run=echo $word' --set logs=hook-succeeded --set policy=hook-succeeded 2>&1 | grep -v DEPLOYED; left g
  level=INFO msg=early
  NAME: g
  NAMESPACE: default
  STATUS: deployed
  REVISION: 1
  DESCRIPTION: Install complete
  TEST SUITE: None
  configmap/g-main
  "status":"deployed"
  "description":"Install complete"}]
$ helm install h c --set pod=true --set run=false --rollback-on-failure; left h; kubectl get pod h-hook --no-headers
  Error: INSTALLATION FAILED: release h failed, and has been uninstalled due to rollback-on-failure being set: failed pre-install: resource Pod/default/h-hook not ready. status: Failed, message: pod h-hook failed
  configmap/h-early
  Error: release: not found
  h-hook 0/1 Error 0 <age>
$ helm install i c --set when=pre-delete --set run=false >/dev/null; helm uninstall i; left i
  Error: resource Job/default/i-hook not ready. status: Failed, message: Job Failed. failed: 1/1
  configmap/i-early
  configmap/i-main
  job.batch/i-hook
  "status":"uninstalling"
  "description":"Deletion in progress (or silently failed)"}]
$ helm uninstall i --no-hooks; left i
  release "i" uninstalled
  configmap/i-early
  job.batch/i-hook
  Error: release: not found
  [exit 1]
$ helm install j c --set when=post-delete >/dev/null; helm uninstall j --keep-history; left j
  release "j" uninstalled
  configmap/j-early
  job.batch/j-hook
  "status":"uninstalled"
  "description":"Uninstallation complete"}]
$ helm install k c --set when=pre-rollback --set run=false >/dev/null; helm upgrade k c >/dev/null; helm rollback k; left k
  Error: resource Job/default/k-hook not ready. status: Failed, message: Job Failed. failed: 1/1
  configmap/k-early
  configmap/k-main
  job.batch/k-hook
  "status":"superseded"
  "description":"Install complete"}
  "status":"deployed"
  "description":"Upgrade complete"}
  "status":"pending-rollback"
  "description":"Rollback to 1"}]
$ helm install l c --set when=pre-instal 2>&1 | grep -v DEPLOYED; left l
  level=INFO msg="skipping unknown hooks" hookTypes=pre-instal
  level=INFO msg="skipping unknown hooks" hookTypes=pre-instal
  NAME: l
  NAMESPACE: default
  STATUS: deployed
  REVISION: 1
  DESCRIPTION: Install complete
  TEST SUITE: None
  configmap/l-main
  "status":"deployed"
  "description":"Install complete"}]
$ helm install m c --set when=test --set brief=true >/dev/null; helm test m | grep -E 'SUITE|Phase'
  TEST SUITE: m-early
  Phase: Succeeded
  TEST SUITE: m-hook
  Phase: Succeeded
$ helm upgrade m c --set when=post-upgrade --set run=false --set policy=hook-failed --rollback-on-failure; left m
  level=WARN msg="upgrade failed" name=m error="post-upgrade hooks failed: resource Job/default/m-hook not ready. status: Failed, message: Job Failed. failed: 1/1"
  Error: UPGRADE FAILED: release m failed, and has been rolled back due to rollback-on-failure being set: post-upgrade hooks failed: resource Job/default/m-hook not ready. status: Failed, message: Job Failed. failed: 1/1
  configmap/m-early
  configmap/m-main
  "status":"superseded"
  "description":"Install complete"}
  "status":"failed"
  "description":"Upgrade \"m\" failed: post-upgrade hooks failed: resource Job/default/m-hook not ready. status: Failed
  "status":"deployed"
  "description":"Rollback to 1"}]
$ helm upgrade --install n c --set run=false; helm upgrade --install n c 2>&1 | grep -v DEPLOYED; left n
  Release "n" does not exist. Installing it now.
  Error: failed pre-install: resource Job/default/n-hook not ready. status: Failed, message: Job Failed. failed: 1/1
  Release "n" has been upgraded. Happy Helming!
  NAME: n
  NAMESPACE: default
  STATUS: deployed
  REVISION: 2
  DESCRIPTION: Upgrade complete
  TEST SUITE: None
  configmap/n-early
  configmap/n-main
  job.batch/n-hook
  "status":"superseded"
  "description":"Release \"n\" failed: failed pre-install: resource Job/default/n-hook not ready. status: Failed
  "status":"deployed"
  "description":"Upgrade complete"}]
