# The rules of resizing a pod, of signing requests, and of a status that a user writes.
$ echo '{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {nodeSelector: {a: b}, containers: [{name: c, image: nginx, resources: {limits: {cpu: 200m, memory: 100Mi}}}]}}' | kubectl apply -f -
  pod/p created
$ resize() { kubectl patch pod p --subresource resize -p "{\"spec\":{\"containers\":[{\"name\":\"${2:-c}\",$1}]}}"; }
$ resize '"resources":{"requests":{"cpu":"300m"},"limits":{"cpu":"300m"}}'; kubectl get pod p -o jsonpath='{.metadata.generation} {.spec.containers[0].resources}'
  pod/p patched
  2 {"limits":{"cpu":"300m","memory":"100Mi"},"requests":{"cpu":"300m","memory":"100Mi"}}
$ resize '"resources":{"requests":{"cpu":"400m"}}'
  The Pod "p" is invalid:
  * spec.containers[0].resources.requests: Invalid value: "400m": must be less than or equal to cpu limit of 300m
  * spec: Invalid value: "Guaranteed": Pod QOS Class may not change as a result of resizing
  [exit 1]
$ resize '"resources":{"limits":{"cpu":null}}'
  The Pod "p" is invalid:
  * spec: Invalid value: "Guaranteed": Pod QOS Class may not change as a result of resizing
  * spec.containers[0].resources.limits: Forbidden: resource limits cannot be removed
  [exit 1]
$ resize '"resources":{"requests":{"ephemeral-storage":"1Gi"}}'
  The Pod "p" is invalid: spec: Forbidden: only cpu and memory resources are mutable
  [exit 1]
$ resize '"resizePolicy":[{"resourceName":"cpu","restartPolicy":"RestartContainer"}]'
  The Pod "p" is invalid: spec: Forbidden: only cpu and memory resources are mutable
  [exit 1]
$ resize '"image":"busybox"' d
  The Pod "p" is invalid:
  * spec: Invalid value: "Guaranteed": Pod QOS Class may not change as a result of resizing
  * spec.containers: Forbidden: containers may not be added or removed on resize
  [exit 1]
$ kubectl create quota q --hard=requests.memory=150Mi; sleep 2; resize '"resources":{"requests":{"memory":"200Mi"},"limits":{"memory":"200Mi"}}'
  resourcequota/q created
  Error from server (Forbidden): pods "p" is forbidden: exceeded quota: q, requested: requests.memory=100Mi, used: requests.memory=100Mi, limited: requests.memory=150Mi
  [exit 1]
$ echo '{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, max: {cpu: 1}}]}}' | kubectl apply -f -; sleep 1; resize '"resources":{"requests":{"cpu":"2"},"limits":{"cpu":"2"}}'
  limitrange/l created
  Error from server (Forbidden): pods "p" is forbidden: maximum cpu usage per Container is 1, but limit is 2
  [exit 1]
$ kubectl label namespace default pod-security.kubernetes.io/enforce=baseline; kubectl debug p --image=busybox --profile=sysadmin -c root
  namespace/default labeled
  Error from server (Forbidden): pods "p" is forbidden: violates PodSecurity "baseline:latest": privileged (container "root" must not set securityContext.privileged=true)
  [exit 1]
$ ask() { echo "{apiVersion: certificates.k8s.io/v1, kind: CertificateSigningRequest, metadata: {name: $1}, spec: {request: $2, signerName: kubernetes.io/$3, usages: [client auth]}}" | kubectl create -f -; }
$ JANE=LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHT01FSUNBUUF3RHpFTk1Bc0dBMVVFQXd3RWFtRnVaVEFxTUFVR0F5dGxjQU1oQUFZNzFNVTlIWFVOeFlCQwppd1drTlA4eExrZVRaSCtXWUhZUGovVE0rSGFTb0FBd0JRWURLMlZ3QTBFQVNTS2hCSmpBVEttejFjZDd6RGJWCkx6ZGpLaGc5TDN2c2M1d2FkKzdhb3JFQnBKVkpBZW9jbmVra1F3OHRxTDNLMys1Rm1TNjdtTEkvMS8zc1JOVHcKRHc9PQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
$ ROOT=LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHbk1Gc0NBUUF3S0RFTk1Bc0dBMVVFQXd3RWNtOXZkREVYTUJVR0ExVUVDZ3dPYzNsemRHVnRPbTFoYzNSbApjbk13S2pBRkJnTXJaWEFESVFBR085VEZQUjExRGNXQVFvc0ZwRFQvTVM1SGsyUi9sbUIyRDQvMHpQaDJrcUFBCk1BVUdBeXRsY0FOQkFKSFdsdEg4VFdKY3BLWGJRSXczMi8vVjJEcVZpdENHOGx6UGFzWVRLOVhnZ2FURFp6UDMKb1lNcExxUFpEM21LZkZIUzhTcmIwM0xDOEFnRk1wQTRwdzA9Ci0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=
$ ask jane $JANE kube-apiserver-client; kubectl get csr; ask root $ROOT kube-apiserver-client; ask old $JANE legacy-unknown
  certificatesigningrequest.certificates.k8s.io/jane created
  NAME AGE SIGNERNAME REQUESTOR REQUESTEDDURATION CONDITION
  jane <age> kubernetes.io/kube-apiserver-client kubernetes-admin <none> Pending
  Error from server (Forbidden): error when creating "STDIN": certificatesigningrequests.certificates.k8s.io "root" is forbidden: use of kubernetes.io/kube-apiserver-client signer with system:masters group is not allowed
  The CertificateSigningRequest "old" is invalid: spec.signerName: Invalid value: "kubernetes.io/legacy-unknown": the legacy signerName is not allowed via this API version
  [exit 1]
$ kubectl create clusterrole approver --verb=get,update --resource=csr,certificatesigningrequests/approval; kubectl create clusterrolebinding al --clusterrole=approver --user=al; sleep 1; kubectl certificate approve jane --as=al
  clusterrole.rbac.authorization.k8s.io/approver created
  clusterrolebinding.rbac.authorization.k8s.io/al created
  Error from server (Forbidden): certificatesigningrequests.certificates.k8s.io "jane" is forbidden: user not permitted to approve requests with signerName "kubernetes.io/kube-apiserver-client"
  [exit 1]
$ kubectl certificate deny jane; kubectl certificate approve jane
  certificatesigningrequest.certificates.k8s.io/jane denied
  error: certificate signing request "jane" is already Denied
  [exit 1]
$ web() { echo '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 1, paused: true, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: nginx}]}}}}' | kubectl apply --server-side -f -; }
$ web; kubectl scale deployment web --replicas=0; web
  deployment.apps/web serverside-applied
  deployment.apps/web scaled
  deployment.apps/web serverside-applied
$ kubectl patch deployment web --subresource=status --type=merge -p '{"status":{"replicas":-1,"availableReplicas":2}}'
  The Deployment "web" is invalid:
  * status.replicas: Invalid value: -1: must be greater than or equal to 0
  * status.updatedReplicas: Invalid value: 0: cannot be greater than status.replicas
  * status.readyReplicas: Invalid value: 0: cannot be greater than status.replicas
  * status.availableReplicas: Invalid value: 2: cannot be greater than status.replicas
  * status.availableReplicas: Invalid value: 2: cannot be greater than readyReplicas
  [exit 1]
$ kubectl patch deployment web -p '{"metadata":{"uid":"x"}}'; kubectl patch deployment web --type=json -p '{"spec":{}}'
  The Deployment "web" is invalid: metadata.uid: Invalid value: "x": field is immutable
  Error from server (BadRequest): error decoding patch: json: cannot unmarshal object into Go value of type []handlers.jsonPatchOp
  [exit 1]
$ echo '{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.example.com}, spec: {group: example.com, scope: Cluster, names: {plural: as, kind: A}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}' | kubectl create -f -; sleep 2; kubectl get apiservices
  customresourcedefinition.apiextensions.k8s.io/as.example.com created
  NAME SERVICE AVAILABLE AGE
  v1. Local True <age>
  v1.admissionregistration.k8s.io Local True <age>
  v1.apiextensions.k8s.io Local True <age>
  v1.apps Local True <age>
  v1.authentication.k8s.io Local True <age>
  v1.authorization.k8s.io Local True <age>
  v1.autoscaling Local True <age>
  v1.batch Local True <age>
  v1.certificates.k8s.io Local True <age>
  v1.coordination.k8s.io Local True <age>
  v1.discovery.k8s.io Local True <age>
  v1.events.k8s.io Local True <age>
  v1.example.com Local True <age>
  v1.flowcontrol.apiserver.k8s.io Local True <age>
  v1.networking.k8s.io Local True <age>
  v1.node.k8s.io Local True <age>
  v1.policy Local True <age>
  v1.rbac.authorization.k8s.io Local True <age>
  v1.resource.k8s.io Local True <age>
  v1.scheduling.k8s.io Local True <age>
  v1.storage.k8s.io Local True <age>
  v2.autoscaling Local True <age>
$ kubectl delete crd as.example.com; sleep 2; kubectl get apiservice v1.example.com
  customresourcedefinition.apiextensions.k8s.io "as.example.com" deleted
  Error from server (NotFound): apiservices.apiregistration.k8s.io "v1.example.com" not found
  [exit 1]
