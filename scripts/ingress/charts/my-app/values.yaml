replicaCount: 3
ingress:
  className: ""
