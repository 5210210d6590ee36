# The status of a pod whose containers have ended differently is that of the first.
$ pod() { name=$1; shift; n=0; list=; for c; do n=$((n+1)); list="$list{name: c$n, image: busybox, command: [sh, -c, '$c']}, "; done; echo "{apiVersion: v1, kind: Pod, metadata: {name: $name}, spec: {restartPolicy: Never, containers: [$list]}}" | kubectl create -f -; }
$ pod good-bad 'exit 0' 'exit 1'; pod bad-good 'exit 1' 'exit 0'; pod one-left 'exit 0' 'exit 1' 'sleep 999'; sleep 20; kubectl get pods
  pod/good-bad created
  pod/bad-good created
  pod/one-left created
  NAME READY STATUS RESTARTS AGE
  bad-good 0/2 Error 0 <age>
  good-bad 0/2 Completed 0 <age>
  one-left 1/3 NotReady 0 <age>
