apiVersion: apps/v1
kind: Deployment
metadata: {name: my-app}
spec:
  selector:
    matchLabels: {app: my-app}
  template:
    metadata:
      labels: {app: my-app}
    spec:
      containers:
      - name: web
        image: nginx:latest
        ports:
        - {name: http, containerPort: 80}
