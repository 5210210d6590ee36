# Changing a Service's ports and type.
$ show='{.spec.type} ip={.spec.clusterIP} {.spec.externalTrafficPolicy} {.spec.allocateLoadBalancerNodePorts} {.spec.ipFamilies} {.spec.internalTrafficPolicy}{"\n"}'; ports() { kubectl get svc $1 -o jsonpath='{range .spec.ports[*]}{.nodePort}{"\n"}{end}' | grep . | sort -u | wc -l; }
$ kubectl apply -f - <<'EOF'
apiVersion: v1
kind: Service
metadata: {name: dns}
spec: {type: NodePort, ports: [{name: t, port: 53}, {name: u, port: 53, protocol: UDP}]}
EOF
  service/dns created
$ ports dns
  1
$ kubectl patch svc dns -p '{"spec":{"type":"ClusterIP"}}' -o jsonpath="$show"; ports dns
  ClusterIP ip=<ip> ["IPv4"] Cluster
  0
$ kubectl patch svc dns -p '{"spec":{"type":"LoadBalancer","externalTrafficPolicy":"Local"}}' -o jsonpath="$show"; ports dns
  LoadBalancer ip=<ip> Local true ["IPv4"] Cluster
  2
$ kubectl patch svc dns -p '{"spec":{"healthCheckNodePort":30001}}'
  The Service "dns" is invalid: spec.healthCheckNodePort: Forbidden: field is immutable
  [exit 1]
$ kubectl patch svc dns -p '{"spec":{"loadBalancerClass":"a.b/c"}}'
  The Service "dns" is invalid: spec.loadBalancerClass: Invalid value: "a.b/c": may not change once set
  [exit 1]
$ kubectl patch svc dns -p '{"spec":{"allocateLoadBalancerNodePorts":false}}'; ports dns
  service/dns patched
  2
$ kubectl patch svc dns -p '{"spec":{"type":"NodePort"}}' -o jsonpath='{.spec.healthCheckNodePort} '"$show"
   NodePort ip=<ip> Local ["IPv4"] Cluster
$ kubectl patch svc dns -p '{"spec":{"type":"ExternalName"}}'
  The Service "dns" is invalid: spec.externalName: Required value
  [exit 1]
$ kubectl patch svc dns -p '{"spec":{"type":"ExternalName","externalName":"a.example.com"}}' -o jsonpath="$show"; ports dns
  ExternalName ip=
  0
$ kubectl patch svc dns -p '{"spec":{"type":"ClusterIP"}}' -o jsonpath="$show"
  Warning: spec.externalName is ignored when spec.type is not "ExternalName"
  ClusterIP ip=<ip> ["IPv4"] Cluster
$ kubectl patch svc dns --type json -p '[{"op":"remove","path":"/spec/clusterIP"},{"op":"remove","path":"/spec/clusterIPs"}]'
  Warning: spec.externalName is ignored when spec.type is not "ExternalName"
  service/dns patched (no change)
$ kubectl patch svc dns --type merge -p '{"spec":{"clusterIP":""}}'
  Warning: spec.externalName is ignored when spec.type is not "ExternalName"
  service/dns patched (no change)
$ kubectl patch svc dns -p '{"spec":{"ipFamilyPolicy":"PreferDualStack"}}' -o jsonpath="$show"
  Warning: spec.externalName is ignored when spec.type is not "ExternalName"
  ClusterIP ip=<ip> ["IPv4"] Cluster
$ kubectl patch svc dns -p '{"spec":{"ipFamilies":["IPv6"]}}'
  The Service "dns" is invalid: spec.clusterIPs[0]: Invalid value: "<ip>": expected an IPv6 value as indicated by `ipFamilies[0]`
  [exit 1]
$ kubectl create service clusterip head --clusterip=None --tcp 80; kubectl patch svc head -p '{"spec":{"type":"LoadBalancer"}}'
  service/head created
  The Service "head" is invalid: spec.clusterIPs[0]: Invalid value: "None": may not be set to 'None' for LoadBalancer services
  [exit 1]
$ kubectl patch svc head -p '{"spec":{"clusterIP":"10.96.0.77"}}'
  The Service "head" is invalid: spec.clusterIPs[0]: Invalid value: ["<ip>"]: may not change once set
  [exit 1]
$ kubectl create service nodeport a --tcp 80 --node-port 30080; kubectl create service nodeport b --tcp 80 --node-port 30080
  service/a created
  error: failed to create NodePort service: Service "b" is invalid: spec.ports[0].nodePort: Invalid value: 30080: provided port is already allocated
  [exit 1]
$ kubectl create service nodeport b --tcp 80 --node-port 30080 --dry-run=server
  error: failed to create NodePort service: Service "b" is invalid: spec.ports[0].nodePort: Invalid value: 30080: provided port is already allocated
  [exit 1]
$ kubectl create service nodeport b --tcp 80 --node-port 80 --dry-run=server
  service/b created (server dry run)
$ kubectl create service nodeport b --tcp 80 --dry-run=server -o jsonpath='{.spec.ports[0].nodePort}{"\n"}'
  32769
$ kubectl create service clusterip b --tcp 80 --dry-run=server -o jsonpath='{.spec.clusterIP}{"\n"}' | tr . -
  10-96-0-0
$ kubectl create service clusterip b --tcp 80 --clusterip 10.96.0.1 --dry-run=server
  service/b created (server dry run)
$ kubectl create service nodeport a --tcp 80 --node-port 30080
  error: failed to create NodePort service: Service "a" is invalid: spec.ports[0].nodePort: Invalid value: 30080: provided port is already allocated
  [exit 1]
$ kubectl patch svc a -p '{"spec":{"ports":[{"port":81,"name":"x","nodePort":30080}]}}'
  Error from server: duplicate nodePort: {TCP 30080}
  [exit 1]
$ kubectl patch svc a -p '{"spec":{"ports":[{"port":81,"name":"x","protocol":"UDP","nodePort":30080}]}}'; ports a
  service/a patched
  1
$ kubectl patch svc a -p '{"spec":{"ports":[{"port":82}]}}'
  The Service "a" is invalid: spec.ports[0].name: Required value
  [exit 1]
$ kubectl patch svc a --type merge -p '{"spec":{"type":"ClusterIP","ports":[{"port":80,"nodePort":30099}]}}'
  The Service "a" is invalid: spec.ports[0].nodePort: Forbidden: may not be used when `type` is 'ClusterIP'
  [exit 1]
$ kubectl patch svc a --type merge -p '{"spec":{"ports":[{"name":"80","port":8080}]}}' -o jsonpath='{.spec.ports}{"\n"}'
  [{"name":"80","nodePort":30080,"port":8080,"protocol":"TCP","targetPort":8080}]
$ kubectl apply --server-side -f - <<'EOF'
apiVersion: v1
kind: Service
metadata: {name: twice}
spec: {ports: [{name: a, port: 80}, {name: b, port: 80}]}
EOF
  Error from server: failed to create typed patch object (default/twice; /v1, Kind=Service): .spec.ports: duplicate entries for key [port=80,protocol="TCP"]
  [exit 1]
$ kubectl create -f - <<'EOF'
apiVersion: v1
kind: Service
metadata: {name: same}
spec: {type: NodePort, ports: [{name: a, port: 80, nodePort: 30500}, {name: b, port: 81, protocol: UDP, nodePort: 30500}]}
EOF
  The Service "same" is invalid: spec.ports[1].nodePort: Invalid value: 30500: provided port is already allocated
  [exit 1]
$ kubectl patch svc a -p '{"spec":{"sessionAffinity":"ClientIP"}}'; kubectl patch svc a -p '{"spec":{"sessionAffinity":"None"}}' -o jsonpath='{.spec.sessionAffinityConfig}{"\n"}'
  service/a patched
$ kubectl patch svc a -p '{"spec":{"trafficDistribution":"PreferSameNode"}}'; kubectl patch svc a -p '{"spec":{"trafficDistribution":"Near"}}'
  service/a patched
  The Service "a" is invalid: spec.trafficDistribution: Unsupported value: "Near": supported values: "PreferClose", "PreferSameZone", "PreferSameNode"
  [exit 1]
$ kubectl patch svc a -p '{"spec":{"loadBalancerSourceRanges":["10.0.0.0/8"]}}'
  The Service "a" is invalid: spec.LoadBalancerSourceRanges: Forbidden: may only be used when `type` is 'LoadBalancer'
  [exit 1]
