apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
name: shop
nodes:
- role: control-plane
  labels:
    ingress-ready: "true"
  extraPortMappings:
  - {hostPort: 8080, containerPort: 80}
- role: worker
- role: worker
