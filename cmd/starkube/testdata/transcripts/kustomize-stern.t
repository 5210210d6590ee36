# kustomize's output files and restrictions, and stern's selection of pods and lines.
$ mkdir -p app out
$ echo 'word=one' >shared.env
$ cat >app/web.yaml <<'EOF'
apiVersion: apps/v1
kind: Deployment
metadata: {name: talk}
spec:
  selector: {matchLabels: {app: talk}}
  template:
    metadata: {labels: {app: talk}}
    spec:
      initContainers: [{name: first, image: busybox, command: [echo, prepared]}]
      containers:
      - {name: main, image: busybox, envFrom: [{configMapRef: {name: words}}], command: [sh, -c, "echo $word; echo two; echo three; sleep 999"]}
EOF
$ echo '{namePrefix: my-, resources: [web.yaml], configMapGenerator: [{name: words, envs: [../shared.env]}]}' >app/kustomization.yaml
$ kustomize build app 2>&1 | grep -o 'is not in or below'
  is not in or below
$ kustomize build app --load-restrictor LoadRestrictionsNone -o out
$ ls out
  apps_v1_deployment_my-talk.yaml
  v1_configmap_my-words-<hash>.yaml
$ kustomize build out 2>&1 | grep -o 'unable to find one of.*in directory'
  unable to find one of 'kustomization.yaml', 'kustomization.yml' or 'Kustomization' in directory
$ kustomize build app out
  Error: specify one path to kustomization.yaml
  [exit 1]
$ kubectl apply -f out | grep deployment
  deployment.apps/my-talk created
$ kubectl rollout status deploy/my-talk | tail -1
  deployment "my-talk" successfully rolled out
$ stern talk --no-follow -c main 2>&1 | cut -d' ' -f2- | sed 's/my-talk-[a-z0-9-]*/POD/'
  POD › main
  main one
  main two
  main three
  POD › main
$ stern deploy/my-talk --no-follow -o raw 2>/dev/null | sort
  one
  prepared
  three
  two
$ stern -l app=talk --no-follow -e two -e prep --only-log-lines | cut -d' ' -f2-
  main one
  main three
$ stern talk -A --no-follow -i '^t' --tail 1 2>&1 | grep -v first | sed 's/my-talk-[a-z0-9-]*/POD/'
  + default POD › main
  default POD main three
  - default POD › main
$ stern talk --no-follow -E main -o json 2>/dev/null | sed 's/"nodeName.*"containerName/"containerName/; s/,"labels.*//'
  {"message":"prepared","containerName":"first"
$ sleep 3
$ stern talk --no-follow --since 1s --only-log-lines
$ stern nothing --no-follow
$ stern deploy/nothing --no-follow
  Error: deployments.apps "nothing" not found
  [exit 1]
$ stern 'a(' --no-follow
  Error: failed to compile regular expression from query: error parsing regexp: missing closing ): `a(`
  [exit 1]
