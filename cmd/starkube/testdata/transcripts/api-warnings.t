# What the server accepts with a warning.
$ kubectl wait --for=create serviceaccount/default >/dev/null
$ kubectl create --dry-run=server -f - <<'EOF'
apiVersion: v1
kind: Pod
metadata:
  name: a.b
  annotations:
    security.alpha.kubernetes.io/sysctls: x
    scheduler.alpha.kubernetes.io/critical-pod: ""
    seccomp.security.alpha.kubernetes.io/pod: runtime/default
    container.seccomp.security.alpha.kubernetes.io/c: runtime/default
    container.seccomp.security.alpha.kubernetes.io/absent: runtime/default
    container.apparmor.security.beta.kubernetes.io/c: unconfined
spec:
  imagePullSecrets: [{name: ""}, {name: a}, {name: a}, {name: ""}]
  hostAliases: [{ip: 010.1.1.1, hostnames: [a]}]
  dnsConfig: {nameservers: ["::ffff:1.2.3.4"]}
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 1, preference: {matchExpressions: [{key: beta.kubernetes.io/os, operator: In, values: ["-1"]}]}}
  containers:
  - name: c
    image: nginx
    env: [{name: A, value: "1"}, {name: B, value: $(A)}, {name: A, value: "2"}, {name: A, value: "$(A):3"}, {name: B, value: $(B)}]
    ports:
    - {name: web, containerPort: 80}
    - {containerPort: 80, hostPort: 8080}
    - {containerPort: 80, hostPort: 8080, hostIP: 127.0.0.1}
  - name: d
    image: nginx
    ports: [{name: web, containerPort: 81}, {containerPort: 80}]
  volumes:
  - {name: photon, photonPersistentDisk: {pdID: a}}
  - name: scratch
    ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 100m}}}}}
  - name: down
    downwardAPI: {items: [{path: a, fieldRef: {fieldPath: metadata.name}}, {path: a/b, fieldRef: {fieldPath: metadata.name}}]}
  - {name: map, configMap: {name: m, items: [{key: a, path: dir/}, {key: b, path: dir/b}]}}
  - name: all
    projected:
      sources:
      - {}
      - configMap: {name: m, items: [{key: a, path: token/a}]}
      - serviceAccountToken: {path: token}
EOF
  Warning: metadata.annotations[container.apparmor.security.beta.kubernetes.io/c]: deprecated since v1.30; use the "appArmorProfile" field instead
  Warning: metadata.name: this is used in the Pod's hostname, which can result in surprising behavior; a DNS label is recommended: [must not contain dots]
  Warning: spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution[0].preference.matchExpressions[0].key: beta.kubernetes.io/os is deprecated since v1.14; use "kubernetes.io/os" instead
  Warning: spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution[0].preference.matchExpressions[0].values[0]: -1 is invalid, a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character (e.g. 'MyValue', or 'my_value', or '12345', regex used for validation is '(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?')
  Warning: metadata.annotations[scheduler.alpha.kubernetes.io/critical-pod]: non-functional in v1.16+; use the "priorityClassName" field instead
  Warning: metadata.annotations[security.alpha.kubernetes.io/sysctls]: non-functional in v1.11+; use the "sysctls" field instead
  Warning: spec.volumes[0].photonPersistentDisk: deprecated in v1.11, non-functional in v1.16+
  Warning: spec.volumes[1].ephemeral.volumeClaimTemplate.spec.resources.requests[storage]: fractional byte value "100m" is invalid, must be an integer
  Warning: volume "down" (DownwardAPI): overlapping paths: "a/b" with "a"
  Warning: volume "map" (ConfigMap "m"): overlapping paths: "dir/b" with "dir"
  Warning: volume "all" (Projected) has no sources provided
  Warning: volume "all" (Projected): overlapping paths: "token" (ServiceAccountToken) with "token/a" (ConfigMap "m")
  Warning: spec.imagePullSecrets[2].name: duplicate name "a"
  Warning: spec.imagePullSecrets[3].name: duplicate name ""
  Warning: spec.imagePullSecrets[0].name: invalid empty name ""
  Warning: spec.imagePullSecrets[3].name: invalid empty name ""
  Warning: metadata.annotations[seccomp.security.alpha.kubernetes.io/pod]: non-functional in v1.27+; use the "seccompProfile" field instead
  Warning: metadata.annotations[container.seccomp.security.alpha.kubernetes.io/c]: non-functional in v1.27+; use the "seccompProfile" field instead
  Warning: spec.containers[0].env[2]: hides previous definition of "A", which may be dropped when using apply
  Warning: spec.containers[0].env[4]: hides previous definition of "B", which may be dropped when using apply
  Warning: spec.containers[0].ports[1]: overlapping port definition with spec.containers[0].ports[0]
  Warning: spec.containers[0].ports[2]: overlapping port definition with spec.containers[0].ports[0]
  Warning: spec.containers[0].ports[2]: dangerously ambiguous port definition with spec.containers[0].ports[1]
  Warning: spec.containers[1].ports[1]: duplicate port definition with spec.containers[0].ports[0]
  Warning: spec.containers[1].ports[1]: overlapping port definition with spec.containers[0].ports[1]
  Warning: spec.containers[1].ports[1]: overlapping port definition with spec.containers[0].ports[2]
  Warning: spec.containers[1].ports[0]: duplicate port name "web" with spec.containers[0].ports[0], services and probes that select ports by name will use spec.containers[0].ports[0]
  Warning: spec.dnsConfig.nameservers[0]: non-standard IP address "::ffff:1.2.3.4" will be considered invalid in a future Kubernetes release: use "1.2.3.4"
  Warning: spec.hostAliases[0].ip: non-standard IP address "010.1.1.1" will be considered invalid in a future Kubernetes release: use "10.1.1.1"
  pod/a.b created (server dry run)
$ kubectl create -f - <<'EOF'
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 0
  selector: {matchLabels: {app: db}}
  template:
    metadata:
      labels: {app: db}
      annotations: {container.apparmor.security.beta.kubernetes.io/c: runtime/default, seccomp.security.alpha.kubernetes.io/pod: runtime/default}
    spec:
      securityContext: {seccompProfile: {type: RuntimeDefault}}
      containers: [{name: c, image: nginx, resources: {limits: {memory: 1.1Gi}}}]
  volumeClaimTemplates: [{metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 0.1Gi}}}}]
EOF
  Warning: spec.template.metadata.annotations[container.apparmor.security.beta.kubernetes.io/c]: deprecated since v1.30; use the "appArmorProfile" field instead
  Warning: spec.template.spec.containers[0].resources.limits[memory]: fractional byte value "1181116006400m" is invalid, must be an integer
  Warning: spec.volumeClaimTemplates[0].resources.requests[storage]: fractional byte value "107374182400m" is invalid, must be an integer
  statefulset.apps/db created
$ kubectl label statefulset db a=b
  Warning: spec.volumeClaimTemplates[0].Spec.resources.requests[storage]: fractional byte value "107374182400m" is invalid, must be an integer
  statefulset.apps/db labeled
$ kubectl scale statefulset db --replicas=0
  Warning: spec.volumeClaimTemplates[0].Spec.resources.requests[storage]: fractional byte value "107374182400m" is invalid, must be an integer
  statefulset.apps/db scaled
$ kubectl set env statefulset/db A=b
  Warning: spec.template.metadata.annotations[container.apparmor.security.beta.kubernetes.io/c]: deprecated since v1.30; use the "appArmorProfile" field instead
  Warning: spec.template.spec.containers[0].resources.limits[memory]: fractional byte value "1181116006400m" is invalid, must be an integer
  Warning: spec.volumeClaimTemplates[0].Spec.resources.requests[storage]: fractional byte value "107374182400m" is invalid, must be an integer
  statefulset.apps/db env updated
$ kubectl create -f - <<'EOF'
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      nodeSelector: {beta.kubernetes.io/os: plan9}
      containers: [{name: c, image: nginx}]
EOF
  Warning: spec.template.spec.nodeSelector[beta.kubernetes.io/os]: deprecated since v1.14; use "kubernetes.io/os" instead
  daemonset.apps/agent created
$ kubectl patch daemonset agent -p '{"spec":{"minReadySeconds":3}}'
  daemonset.apps/agent patched
$ kubectl create deployment w --image=nginx --replicas=0; kubectl set resources deployment w --limits=memory=100m
  deployment.apps/w created
  Warning: spec.template.spec.containers[0].resources.limits[memory]: fractional byte value "100m" is invalid, must be an integer
  deployment.apps/w resource requirements updated
$ kubectl scale deployment w --replicas=1
  Warning: spec.template.spec.containers[0].resources.limits[memory]: fractional byte value "100m" is invalid, must be an integer
  deployment.apps/w scaled
$ kubectl rollout restart deployment w
  Warning: spec.template.spec.containers[0].resources.limits[memory]: fractional byte value "100m" is invalid, must be an integer
  deployment.apps/w restarted
$ kubectl create --dry-run=server -f - <<'EOF'
apiVersion: v1
kind: Service
metadata: {name: s}
spec:
  type: LoadBalancer
  ports: [{port: 80}]
  externalIPs: [192.168.001.1]
  loadBalancerIP: 01.2.3.4
  loadBalancerSourceRanges: [10.1.2.3/8]
---
apiVersion: v1
kind: Endpoints
metadata: {name: s}
subsets: [{addresses: [{ip: 010.1.1.1}], ports: [{port: 80}]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: s}
addressType: IPv4
endpoints: [{addresses: [010.1.1.1]}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: v, annotations: {volume.beta.kubernetes.io/mount-options: ro}}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], nfs: {server: a, path: /}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: c}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}, limits: {storage: 1.1Gi}}}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: r}
handler: r
scheduling: {nodeSelector: {beta.kubernetes.io/arch: amd64}}
---
apiVersion: storage.k8s.io/v1
kind: CSIStorageCapacity
metadata: {name: c}
storageClassName: s
nodeTopology: {matchLabels: {failure-domain.beta.kubernetes.io/zone: a}}
---
apiVersion: v1
kind: Node
metadata: {name: odd}
spec: {externalID: x, podCIDR: 10.9.0.1/24}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: wide}
spec:
  schedule: '@daily'
  jobTemplate:
    spec:
      completionMode: Indexed
      completions: 100001
      parallelism: 10001
      template: {spec: {restartPolicy: Never, containers: [{name: c, image: busybox}]}}
EOF
  Warning: spec.externalIPs[0]: non-standard IP address "192.168.001.1" will be considered invalid in a future Kubernetes release: use "192.168.1.1"
  Warning: spec.loadBalancerIP: non-standard IP address "01.2.3.4" will be considered invalid in a future Kubernetes release: use "1.2.3.4"
  Warning: spec.loadBalancerSourceRanges[0]: CIDR value "10.1.2.3/8" is ambiguous in this context (should be "10.0.0.0/8" or "10.1.2.3/32"?)
  service/s created (server dry run)
  Warning: v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice
  Warning: subsets[0].addresses[0].ip: non-standard IP address "010.1.1.1" will be considered invalid in a future Kubernetes release: use "10.1.1.1"
  endpoints/s created (server dry run)
  Warning: endpoints[0].addresses[0]: non-standard IP address "010.1.1.1" will be considered invalid in a future Kubernetes release: use "10.1.1.1"
  endpointslice.discovery.k8s.io/s created (server dry run)
  Warning: metadata.annotations[volume.beta.kubernetes.io/mount-options]: deprecated since v1.31; use "mountOptions" attribute instead
  persistentvolume/v created (server dry run)
  Warning: spec.resources.limits[storage]: fractional byte value "1181116006400m" is invalid, must be an integer
  persistentvolumeclaim/c created (server dry run)
  Warning: scheduling.nodeSelector: deprecated since v1.14; use "kubernetes.io/arch" instead
  runtimeclass.node.k8s.io/r created (server dry run)
  Warning: nodeTopology.matchLabels.failure-domain.beta.kubernetes.io/zone: deprecated since v1.17; use "topology.kubernetes.io/zone" instead
  csistoragecapacity.storage.k8s.io/c created (server dry run)
  Warning: spec.externalID: this field is deprecated, and is unused by Kubernetes
  Warning: spec.podCIDRs[0]: CIDR value "10.9.0.1/24" is ambiguous in this context (should be "10.9.0.0/24" or "10.9.0.1/32"?)
  node/odd created (server dry run)
  Warning: spec.jobTemplate.spec: In Indexed Jobs with a number of completions higher than 10^5 and a parallelism higher than 10^4, Kubernetes might not be able to track completedIndexes when a big number of indexes fail
  cronjob.batch/wide created (server dry run)
$ kubectl create service loadbalancer lb --tcp 80; kubectl patch service lb --subresource status -p '{"status":{"loadBalancer":{"ingress":[{"ip":"01.1.1.1"}]}}}'
  service/lb created
  Warning: status.loadBalancer.ingress[0]: non-standard IP address "01.1.1.1" will be considered invalid in a future Kubernetes release: use "1.1.1.1"
  service/lb patched
$ kubectl create configmap f; kubectl patch configmap f -p '{"metadata":{"finalizers":["example.com"]}}'
  configmap/f created
  The ConfigMap "f" is invalid: metadata.finalizers[0]: Invalid value: "example.com": name is neither a standard finalizer name nor is it fully qualified
  [exit 1]
$ kubectl patch configmap f -p '{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"Service","name":"lb","uid":"1"},{"apiVersion":"v1","kind":"Service","name":"lb","uid":"1"}]}}' --type merge --dry-run=server -o jsonpath='{.metadata.ownerReferences}{"\n"}'
  Warning: .metadata.ownerReferences contains duplicate entries after mutating admission happens; API server dedups owner references in 1.20+, and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: 1
  [{"apiVersion":"v1","kind":"Service","name":"lb","uid":"1"}]
$ kubectl create role r --verb=get --resource=pods; kubectl create rolebinding b --role=absent --user=u
  role.rbac.authorization.k8s.io/r created
  rolebinding.rbac.authorization.k8s.io/b created
$ kubectl create job j --image=busybox; kubectl delete --raw /apis/batch/v1/namespaces/default/jobs/j | grep -c Warning
  job.batch/j created
  Warning: child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove them or set propagationPolicy=Orphan to suppress this warning
  0
  [exit 1]
