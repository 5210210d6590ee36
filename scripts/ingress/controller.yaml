# The least that runs ingress-nginx on kind. Like upstream's manifest at v1.15.1, it has no nodeSelector for ingress-ready.
apiVersion: v1
kind: Namespace
metadata: {name: edge}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: controller, namespace: edge}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: edge-controller}
rules:
- apiGroups: ["", discovery.k8s.io, networking.k8s.io]
  resources: [services, secrets, configmaps, endpointslices, ingresses, ingressclasses]
  verbs: [get, list, watch]
- apiGroups: [networking.k8s.io]
  resources: [ingresses/status]
  verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: edge-controller}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edge-controller}
subjects:
- {kind: ServiceAccount, name: controller, namespace: edge}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: controller, namespace: edge}
spec:
  strategy: {type: Recreate} # two pods cannot share a node's port
  selector:
    matchLabels: {app: controller}
  template:
    metadata:
      labels: {app: controller}
    spec:
      serviceAccountName: controller
      tolerations:
      - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
      containers:
      - name: controller
        image: registry.k8s.io/ingress-nginx/controller:v1.15.1
        args: [/nginx-ingress-controller, --watch-ingress-without-class=true, --publish-status-address=localhost]
        ports:
        - {name: http, containerPort: 80, hostPort: 80}
        readinessProbe:
          httpGet: {path: /healthz, port: 10254}
        resources:
          requests: {cpu: 100m}
