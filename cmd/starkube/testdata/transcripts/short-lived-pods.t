# What is left of pods that end soon, or cannot start.
$ kubectl create service clusterip quick --tcp=80; kubectl create service clusterip slow --tcp=80
  service/quick created
  service/slow created
$ kubectl run quick --image=busybox --restart=Never -l app=quick -- true
  pod/quick created
$ kubectl run slow --image=busybox --restart=Never -l app=slow -- sleep 5
  pod/slow created
$ kubectl run relative --image=busybox --restart=Never --overrides='{"spec":{"containers":[{"name":"relative","image":"busybox","workingDir":"data"}]}}'
  pod/relative created
$ kubectl run hook --image=busybox --restart=Never --overrides='{"spec":{"containers":[{"name":"hook","image":"busybox","command":["true"],"lifecycle":{"postStart":{"httpGet":{"port":80}}}}]}}'
  pod/hook created
$ kubectl run unsized --image=busybox --restart=Never --overrides='{"spec":{"containers":[{"name":"unsized","image":"busybox","env":[{"name":"A","valueFrom":{"resourceFieldRef":{"containerName":"other","resource":"requests.memory"}}}]}]}}'
  pod/unsized created
$ sleep 20; kubectl get pods
  NAME READY STATUS RESTARTS AGE
  hook 0/1 Completed 0 <age>
  quick 0/1 Completed 0 <age>
  relative 0/1 StartError 0 <age>
  slow 0/1 Completed 0 <age>
  unsized 0/1 CreateContainerConfigError 0 <age>
$ kubectl get pod relative -o jsonpath='{.status.containerStatuses[0].state.terminated.message}{"\n"}'
  failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: Cwd must be an absolute path: unknown
$ kubectl get pod unsized -o jsonpath='{.status.containerStatuses[0].state.waiting.message}{"\n"}'
  container other not found
$ kubectl get events --field-selector involvedObject.name=hook --no-headers -o custom-columns=:.reason,:.message | grep Hook
  FailedPostStartHook PostStartHook failed
  Killing FailedPostStartHook
# A pod that has finished stays listed, not ready, until something else makes the controllers look.
$ kubectl get endpointslices -l app -o custom-columns=:.metadata.labels.app,:.endpoints[*].targetRef.name,:.endpoints[*].conditions --sort-by .metadata.labels.app
  quick quick map[ready:false serving:false terminating:false]
  slow slow map[ready:false serving:false terminating:false]
$ kubectl get endpoints -l app -o custom-columns=:.metadata.name,:.subsets[*].notReadyAddresses[*].targetRef.name
  Warning: v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice
  quick quick
  slow slow
$ kubectl label service quick a=b; kubectl delete pod slow; sleep 3
  service/quick labeled
  pod "slow" deleted from default namespace
$ kubectl get endpointslices -l app -o custom-columns=:.metadata.labels.app,:.endpoints[*].targetRef.name --sort-by .metadata.labels.app
  quick <none>
  slow <none>
# A Service that a finalizer holds still follows its pods, but gets no new slice.
$ kubectl patch service quick -p '{"metadata":{"finalizers":["example.com/a"]}}'; kubectl delete service quick --wait=false --cascade=foreground; sleep 3
  service/quick patched
  service "quick" deleted from default namespace
$ kubectl run late --image=nginx -l app=quick; kubectl wait pod/late --for=condition=Ready; sleep 2
  pod/late created
  pod/late condition met
$ kubectl get endpoints quick -o jsonpath='{.subsets[*].addresses[*].targetRef.name}{"\n"}'; kubectl get endpointslices -l app=quick
  Warning: v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice
  late
  No resources found in default namespace.
