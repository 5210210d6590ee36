apiVersion: v1
kind: Service
metadata: {name: my-app}
spec:
  selector: {app: my-app}
  ports:
  - {port: 8080, targetPort: http}
