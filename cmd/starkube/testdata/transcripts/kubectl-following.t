# A watch or a followed log goes on in the background, and under timeout, although the cluster has settled.
$ kubectl get deploy -w --output-watch-events >deployments 2>&1 & sleep 2;
$ kubectl create deploy web --image=nginx:1.25; sleep 7; kubectl set image deploy/web nginx=nginx:1.26; sleep 10; kubectl delete deploy web; sleep 5
  deployment.apps/web created
  deployment.apps/web image updated
  deployment.apps "web" deleted from default namespace
$ awk '{print $1,$3,$4,$5}' deployments | uniq
  EVENT READY UP-TO-DATE AVAILABLE
  ADDED 0/1 0 0
  MODIFIED 0/1 0 0
  MODIFIED 0/1 1 0
  MODIFIED 1/1 1 1
  MODIFIED 1/1 0 1
  MODIFIED 1/1 1 1
  MODIFIED 2/1 1 2
  MODIFIED 1/1 1 1
  DELETED 1/1 1 1
$ kubectl run web --image=nginx; kubectl wait --for=condition=Ready pod/web
  pod/web created
  pod/web condition met
$ kubectl logs -f web >log & sleep 3; kubectl exec web -- wget -qO /dev/null 127.0.0.1; sleep 3; kill $!; grep -c GET log
  1
$ (sleep 2; kubectl create cm late >/dev/null) & timeout 5 kubectl get cm -w -o name
  configmap/kube-root-ca.crt
  configmap/late
  [exit 124]
