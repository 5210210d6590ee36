# The imperative commands that create and change objects.
$ kubectl create namespace shop --dry-run=client -o yaml
  apiVersion: v1
  kind: Namespace
  metadata:
    name: shop
  spec: {}
  status: {}
$ kubectl run web --image=nginx --port=80 --env=A=b --labels=app=web --dry-run=client -o yaml -- nginx -g 'daemon off;'
  apiVersion: v1
  kind: Pod
  metadata:
    labels:
      app: web
    name: web
  spec:
    containers:
    - args:
      - nginx
      - -g
      - daemon off;
      env:
      - name: A
        value: b
      image: nginx
      name: web
      ports:
      - containerPort: 80
      resources: {}
    dnsPolicy: ClusterFirst
    restartPolicy: Always
  status: {}
$ kubectl run old --image=nginx --dry-run -o name 2>/dev/null
  pod/old
$ kubectl create deployment web --image=nginx --replicas=0 --port=80
  deployment.apps/web created
$ kubectl expose deployment web --type=NodePort --name=front && kubectl get service front -o jsonpath='{.spec.ports[0].port} {.spec.selector}'
  service/front exposed
  80 {"app":"web"}
$ kubectl autoscale deployment web --min=1 --max=3 --cpu=50% --dry-run=server -o jsonpath='{.apiVersion} {.spec.metrics}'
  autoscaling/v2 [{"resource":{"name":"cpu","target":{"averageUtilization":50,"type":"Utilization"}},"type":"Resource"}]
$ printf 'A=1\n# note\nB=two\n' > app.env; mkdir conf; echo x > conf/a.txt; echo y > conf/b.txt; ln -s conf/a.txt link.txt
$ kubectl create configmap env --from-env-file=app.env -o jsonpath='{.data}'
  {"A":"1","B":"two"}
$ kubectl create configmap files --from-file=conf --from-file=named=app.env --from-file=link.txt -o jsonpath='{.data}'
  {"a.txt":"x\n","b.txt":"y\n","link.txt":"x\n","named":"A=1\n# note\nB=two\n"}
$ kubectl create configmap none --from-file=absent.txt
  error: error reading absent.txt: no such file or directory
  [exit 1]
$ echo piped | kubectl create secret generic piped --from-file=password=/dev/stdin -o jsonpath='{.data}'
  {"password":"cGlwZWQK"}
$ kubectl create secret tls bad --cert=absent.crt --key=absent.key
  error: Cannot read file absent.crt, open absent.crt: no such file or directory
  [exit 1]
$ kubectl create secret docker-registry registry --docker-username=a --docker-password=b -o jsonpath='{.type}'
  kubernetes.io/dockerconfigjson
$ kubectl create cronjob tick --image=busybox --schedule='0 0 1 1 *' -- date && kubectl create job once --from=cronjob/tick --dry-run=client -o name
  cronjob.batch/tick created
  job.batch/once
$ kubectl create serviceaccount robot && kubectl create role reader --verb=get,list --resource=pods,deploy && kubectl create rolebinding robot --role=reader --serviceaccount=default:robot
  serviceaccount/robot created
  role.rbac.authorization.k8s.io/reader created
  rolebinding.rbac.authorization.k8s.io/robot created
$ kubectl describe role reader
  Name: reader
  Labels: <none>
  Annotations: <none>
  PolicyRule:
    Resources Non-Resource URLs Resource Names Verbs
    --------- ----------------- -------------- -----
    pods [] [] [get list]
    deployments.apps [] [] [get list]
$ kubectl create ingress web --rule='shop.example/*=front:80' && kubectl create pdb web --selector=app=web --min-available=1 && kubectl create priorityclass high --value=10
  ingress.networking.k8s.io/web created
  poddisruptionbudget.policy/web created
  priorityclass.scheduling.k8s.io/high created
$ kubectl set resources deployment web --limits=cpu=1 && kubectl set serviceaccount deployment web robot && kubectl set env deployment/web --from=configmap/env
  deployment.apps/web resource requirements updated
  deployment.apps/web serviceaccount updated
  deployment.apps/web env updated
$ echo C=3 | kubectl set env deployment/web -e - && kubectl set env deployment/web --list --resolve
  deployment.apps/web env updated
  # Deployment web, container nginx
  A=1
  B=two
  C=3
$ kubectl get deployment web -o yaml > web.yaml; kubectl set image -f web.yaml nginx=nginx:1.27 --local -o jsonpath='{.spec.template.spec.containers[0].image}'
  nginx:1.27
$ kubectl set image deployment/web nope=nginx
  error: unable to find container named "nope"
  [exit 1]
$ kubectl set selector service front tier=front && kubectl set subject rolebinding robot --user=jane
  service/front selector updated
  rolebinding.rbac.authorization.k8s.io/robot subjects updated
$ echo 'spec: {minReadySeconds: 3}' > patch.yaml; kubectl patch deployment web --patch-file patch.yaml
  deployment.apps/web patched
$ kubectl patch deployment web --subresource=scale --type=merge -p '{"spec":{"replicas":1}}'
  scale.autoscaling/web patched
$ kubectl label configmap env files tier=a && kubectl label configmap env tier- && kubectl label configmap files --list
  configmap/env labeled
  configmap/files labeled
  configmap/env unlabeled
  tier=a
$ kubectl annotate configmap env note=a --record && kubectl get configmap env -o jsonpath='{.metadata.annotations}'
  Flag --record has been deprecated, --record will be removed in the future
  configmap/env annotated
  {"kubernetes.io/change-cause":"kubectl annotate configmap env note=a --record=true","note":"a"}
$ kubectl taint node lab-worker a=b:NoSchedule && kubectl taint node lab-worker a- && kubectl taint node lab-worker a-
  node/lab-worker tainted
  node/lab-worker untainted
  error: taint "a" not found
  [exit 1]
$ kubectl cordon lab-worker && kubectl cordon lab-worker && kubectl uncordon lab-worker
  node/lab-worker cordoned
  node/lab-worker already cordoned
  node/lab-worker uncordoned
$ kubectl auth can-i create pods && kubectl auth can-i -q delete nodes 2>/dev/null
  yes
