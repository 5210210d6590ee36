# Endpoints list addresses by IP, and ports in the order of their hashes.
$ kubectl create deployment web --image=nginx:1.27 --replicas=4
  deployment.apps/web created
$ kubectl create service clusterip web --tcp=80:80,81:81,443:443,8080:8080,9090:9090,53:53
  service/web created
$ kubectl rollout status deployment/web >/dev/null; sleep 2
$ kubectl get endpoints web -o jsonpath='{.subsets[*].ports[*].port}{"\n"}' 2>/dev/null
  81 80 9090 8080 443 53
$ ips=$(kubectl get endpoints web -o jsonpath='{range .subsets[*].addresses[*]}{.ip}{"\n"}{end}' 2>/dev/null); echo "$ips" | wc -l; [ "$ips" = "$(echo "$ips" | LC_ALL=C sort)" ] && echo sorted
  4
  sorted
