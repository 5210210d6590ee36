# What the controller's chart needs on kind. The keys are those of upstream's chart too.
controller:
  hostPort:
    enabled: true
  tolerations:
  - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
  nodeSelector:
    ingress-ready: "true"
