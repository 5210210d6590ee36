apiVersion: apps/v1
kind: Deployment
metadata: {name: controller}
spec:
  strategy: {type: Recreate} # two pods cannot share a node's port
  selector:
    matchLabels: {app: controller}
  template:
    metadata:
      labels: {app: controller}
    spec:
      serviceAccountName: controller
      tolerations: {{ toJson .Values.controller.tolerations }}
      nodeSelector: {{ toJson .Values.controller.nodeSelector }}
      containers:
      - name: controller
        image: registry.k8s.io/ingress-nginx/controller:{{ .Chart.AppVersion }}
        args: [/nginx-ingress-controller]
        ports:
        - name: http
          containerPort: 80
          {{- if .Values.controller.hostPort.enabled }}
          hostPort: 80
          {{- end }}
        readinessProbe:
          httpGet: {path: /healthz, port: 10254}
