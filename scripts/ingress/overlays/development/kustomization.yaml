resources:
- ../../base
images:
- {name: nginx, newTag: stable-alpine}
replicas:
- {name: my-app, count: 3}
