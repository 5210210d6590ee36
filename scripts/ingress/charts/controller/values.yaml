controller:
  hostPort:
    enabled: false
  tolerations: []
  nodeSelector: {}
