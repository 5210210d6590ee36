apiVersion: v1
kind: ConfigMap
metadata:
  name: fine
---
apiVersion: v1
kind: Pod
metadata:
  name: faulty
spec:
  containers:
  - name: web
    imagee: nginx
    ports:
    - containerPort: "80"
