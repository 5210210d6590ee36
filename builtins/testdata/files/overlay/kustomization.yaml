namePrefix: test-
resources:
- settings.yaml
