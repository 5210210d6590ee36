# The user's own shell, with programs of the host among its commands.
$ names=(a "b c"); names+=(d); echo ${#names[@]} "${names[1]}" {1..3}; declare -A m=([k]=v); echo ${m[k]}
  3 b c 1 2 3
  v
$ for ((i = 0; i < 2; i++)); do [[ $i == 1 && abc =~ ^a(.) ]] && echo ${BASH_REMATCH[1]}; done; x=hello; echo ${x/l/L} ${x^^} ${x:1:2}
  b
  heLlo HELLO el
$ kubectl get nodes -o name | while read -r node; do basename "$node"; done
  lab-control-plane
  lab-worker
  lab-worker2
$ kubectl get nodes -o name | sed 's|.*/||' | xargs -I{} kubectl label node {} seen=yes
  node/lab-control-plane labeled
  node/lab-worker labeled
  node/lab-worker2 labeled
$ cat <<EOF | kubectl apply -f -
{apiVersion: v1, kind: ConfigMap, metadata: {name: $(echo made)-$((1 + 1))}}
EOF
  configmap/made-2 created
$ diff <(kubectl get cm made-2 -o name) <(echo configmap/made-2) && echo same
  same
$ yes | tr y n | head -2; echo "${PIPESTATUS[2]}"; seq 100000 | tail -1
  n
  n
  0
  100000
$ kubectl run web --image=nginx; timeout 60 bash -c 'until kubectl get pod web | grep -q Running; do :; done'; echo $?
  pod/web created
  0
$ timeout 2 sleep 10; echo $?
  124
$ SECONDS=0; sleep 3; echo $((SECONDS >= 3))
  1
$ kubectl get pod -w -o name >seen & sleep 2; kill %1; cat seen
  pod/web
$ printf '#!/usr/bin/env bash\nkubectl get pod "$1" -o name\n' >get.sh; chmod +x get.sh; ./get.sh web
  pod/web
$ mkdir sub; (cd sub; echo '{apiVersion: v1, kind: Namespace, metadata: {name: sub}}' >ns.yaml; kubectl apply -f ns.yaml); ls sub
  namespace/sub created
  ns.yaml
$ nope 2>/dev/null; echo $?; read a b <<<"one two three"; echo "$b"
  127
  two three
# What tutorials paste to set up a shell.
$ source <(kubectl completion bash); complete -o default -F __start_kubectl k; type -t __start_kubectl; diff <(echo a) <(echo b)
  function
  1c1
  < a
  ---
  > b
  [exit 1]
