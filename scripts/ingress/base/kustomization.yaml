resources:
- deployment.yaml
- service.yaml
- ingress.yaml
