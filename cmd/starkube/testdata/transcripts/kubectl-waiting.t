# Commands that wait.
$ kubectl create deployment web --image=nginx --replicas=2 && kubectl wait deployment/web --for=condition=Available && kubectl wait pod -l app=web --for=condition=Ready
  deployment.apps/web created
  deployment.apps/web condition met
  pod/web-<hash>-<id> condition met
  pod/web-<hash>-<id> condition met
$ kubectl wait deployment/web --for=jsonpath='{.status.replicas}'=5 --timeout=2s
  error: timed out waiting for the condition on deployments/web
  [exit 1]
$ kubectl wait deployment/web --for=condition=Available=false --timeout=0
  error: condition not met for deployments/web
  [exit 1]
$ kubectl wait deployment/nope --for=condition=Available
  Error from server (NotFound): deployments.apps "nope" not found
  [exit 1]
$ kubectl wait pod -l app=nope --for=condition=Ready
  error: no matching resources found
  [exit 1]
$ kubectl wait deployment/web --for=ready
  error: unrecognized condition: "ready"
  [exit 1]
$ kubectl wait configmap/late --for=create --timeout=1s
  error: timed out waiting for the condition
  [exit 1]
$ (sleep 2; kubectl create configmap late >/dev/null) & kubectl wait configmap/late --for=create; wait
  configmap/late condition met
$ (sleep 2; kubectl delete configmap late >/dev/null) & kubectl wait configmap/late --for=delete; wait
  configmap/late condition met
$ kubectl scale deployment web --replicas=1 --timeout=20s && kubectl get deployment web -o jsonpath='{.status.replicas}'
  deployment.apps/web scaled
  1
$ kubectl scale deployment web --current-replicas=3 --replicas=1
  error: Expected replicas to be 3, was 1
  [exit 1]
$ kubectl get deployment web --subresource=scale
  NAME DESIRED AVAILABLE AGE
  web 1 1 <age>
$ kubectl rollout restart deployment web && kubectl rollout status deployment web | tail -1
  deployment.apps/web restarted
  deployment "web" successfully rolled out
$ kubectl set image deployment web nginx=nginx:missing && sleep 1 && kubectl rollout status deployment web --timeout=2s 2>&1 | uniq
  deployment.apps/web image updated
  Waiting for deployment "web" rollout to finish: 1 old replicas are pending termination...
  error: timed out waiting for the condition
$ kubectl rollout status deployment web --watch=false
  Waiting for deployment "web" rollout to finish: 1 old replicas are pending termination...
$ kubectl rollout status deployment web --revision=1
  error: desired revision (1) is different from the running revision (3)
  [exit 1]
$ kubectl rollout undo deployment web && kubectl rollout status deployment web | tail -1
  deployment.apps/web rolled back
  deployment "web" successfully rolled out
$ kubectl rollout pause deployment web && kubectl rollout restart deployment web; kubectl rollout resume deployment web
  deployment.apps/web paused
  error: deployments.apps "web" can't restart paused deployment (run rollout resume first)
  deployment.apps/web resumed
$ kubectl rollout status deployment -l app=nope
  No resources found in default namespace.
$ kubectl create configmap seen; (sleep 1; kubectl label configmap seen a=b; kubectl delete configmap seen) >/dev/null & kubectl get configmap seen -w --output-watch-events --show-labels --request-timeout=3s 2>/dev/null; wait
  configmap/seen created
  EVENT NAME DATA AGE LABELS
  ADDED seen 0 <age> <none>
  MODIFIED seen 0 <age> a=b
  DELETED seen 0 <age> a=b
$ (sleep 1; kubectl create secret generic new) >/dev/null & kubectl get secrets --watch-only -o name --request-timeout=3s 2>/dev/null; wait
  secret/new
$ kubectl get pods,services -w
  error: you may only specify a single resource type
  [exit 1]
$ kubectl events --for deployment/web --types=Normal | head -2
  LAST SEEN TYPE REASON OBJECT MESSAGE
  <age> Normal ScalingReplicaSet Deployment/web Scaled up replica set web-<hash> from 0 to 2
$ kubectl events --for deployment/web --types=Warning
  No events found in default namespace.
$ kubectl create configmap held && kubectl patch configmap held -p '{"metadata":{"finalizers":["example.com/hold"]}}' && kubectl delete configmap held --timeout=2s
  configmap/held created
  configmap/held patched
  configmap "held" deleted from default namespace
  error: timed out waiting for the condition on configmaps/held
  [exit 1]
$ kubectl run solo --image=nginx --overrides='{"spec":{"nodeName":"lab-worker"}}' && kubectl wait pod/solo --for=condition=Ready
  pod/solo created
  pod/solo condition met
$ kubectl scale deployment web --replicas=0 && kubectl wait pod -l app=web --for=delete >/dev/null; kubectl drain lab-worker
  deployment.apps/web scaled
  node/lab-worker cordoned
  error: unable to drain node "lab-worker" due to error: cannot delete Pods that declare no controller (use --force to override): default/solo, continuing command...
  There are pending nodes to be drained:
   lab-worker
  cannot delete Pods that declare no controller (use --force to override): default/solo
  [exit 1]
$ kubectl drain lab-worker --force --dry-run=client
  node/lab-worker already cordoned (dry run)
  Warning: deleting Pods that declare no controller: default/solo
  evicting pod default/solo (dry run)
  node/lab-worker drained (dry run)
$ kubectl drain lab-worker --force && kubectl get pods
  node/lab-worker already cordoned
  Warning: deleting Pods that declare no controller: default/solo
  evicting pod default/solo
  pod/solo evicted
  node/lab-worker drained
  No resources found in default namespace.
$ kubectl run quick --image=nginx && kubectl wait pod/quick --for=condition=Ready && kubectl delete pod quick --force && kubectl get pods
  pod/quick created
  pod/quick condition met
  Warning: Immediate deletion does not wait for confirmation that the running resource has been terminated. The resource may continue to run on the cluster indefinitely.
  pod "quick" force deleted from default namespace
  No resources found in default namespace.
$ kubectl create configmap asked && echo n | kubectl delete configmap asked -i
  configmap/asked created
  You are about to delete the following 1 resource(s):
  configmap/asked
  Do you want to continue? (y/N): deletion is cancelled
