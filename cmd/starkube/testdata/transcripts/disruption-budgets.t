# What each form of PodDisruptionBudget allows, and what it says of pods that it cannot count.
$ kubectl create deploy web --image=nginx --replicas=3
  deployment.apps/web created
$ kubectl run bare --image=nginx -l app=bare
  pod/bare created
$ kubectl create job once --image=nginx
  job.batch/once created
$ kubectl wait --for=condition=Ready pod --all --timeout=90s >/dev/null; kubectl rollout status deploy/web | tail -1
  deployment "web" successfully rolled out
$ kubectl create pdb half --selector=app=web --min-available=50%; kubectl create pdb none --selector=app=none --min-available=1; kubectl create pdb bare --selector=app=bare --max-unavailable=1; kubectl create pdb job --selector=job-name=once --max-unavailable=1
  poddisruptionbudget.policy/half created
  poddisruptionbudget.policy/none created
  poddisruptionbudget.policy/bare created
  poddisruptionbudget.policy/job created
$ sleep 8; kubectl get pdb
  NAME MIN AVAILABLE MAX UNAVAILABLE ALLOWED DISRUPTIONS AGE
  bare N/A 1 0 <age>
  half 50% N/A 1 <age>
  job N/A 1 0 <age>
  none 1 N/A 0 <age>
$ kubectl get pdb -o jsonpath='{range .items[*]}{.metadata.name} {.status}{"\n"}{end}'
  bare {"conditions":[{"lastTransitionTime":"<time>","message":"","observedGeneration":1,"reason":"InsufficientPods","status":"False","type":"DisruptionAllowed"}],"currentHealthy":1,"desiredHealthy":0,"disruptionsAllowed":0,"expectedPods":0,"observedGeneration":1}
  half {"conditions":[{"lastTransitionTime":"<time>","message":"","observedGeneration":1,"reason":"SufficientPods","status":"True","type":"DisruptionAllowed"}],"currentHealthy":3,"desiredHealthy":2,"disruptionsAllowed":1,"expectedPods":3,"observedGeneration":1}
  job {"conditions":[{"lastTransitionTime":"<time>","message":"jobs.batch does not implement the scale subresource","reason":"SyncFailed","status":"False","type":"DisruptionAllowed"}],"currentHealthy":0,"desiredHealthy":0,"disruptionsAllowed":0,"expectedPods":0}
  none {"conditions":[{"lastTransitionTime":"<time>","message":"","observedGeneration":1,"reason":"InsufficientPods","status":"False","type":"DisruptionAllowed"}],"currentHealthy":0,"desiredHealthy":1,"disruptionsAllowed":0,"expectedPods":0,"observedGeneration":1}
$ kubectl get events --field-selector involvedObject.kind=PodDisruptionBudget -o custom-columns=OF:.involvedObject.name,TYPE:.type,REASON:.reason,FROM:.source.component,MESSAGE:.message | sort -u
  OF TYPE REASON FROM MESSAGE
  bare Warning UnmanagedPods controllermanager Pods selected by this PodDisruptionBudget (selector: &LabelSelector{MatchLabels:map[string]string{app: bare,},MatchExpressions:[]LabelSelectorRequirement{},}) were found to be unmanaged. As a result, the status of the PDB cannot be calculated correctly, which may result in undefined behavior. To account for these pods please set ".spec.minAvailable" field of the PDB to an integer value.
  job Warning CalculateExpectedPodCountFailed controllermanager Failed to calculate the number of expected pods: jobs.batch does not implement the scale subresource
  none Normal NoPods controllermanager No matching pods found
$ kubectl patch pdb half -p '{"spec":{"minAvailable":null,"maxUnavailable":"40%"}}'; kubectl scale deploy web --replicas=6
  poddisruptionbudget.policy/half patched
  deployment.apps/web scaled
$ kubectl rollout status deploy/web | tail -1; sleep 3
  deployment "web" successfully rolled out
$ kubectl describe pdb half | grep -v -i '^events\|^ *<none>'
  Name: half
  Namespace: default
  Max unavailable: 40%
  Selector: app=web
  Status:
      Allowed disruptions: 3
      Current: 6
      Desired: 3
      Total: 6
