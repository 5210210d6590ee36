# logs, exec, attach, run, cp, debug and port-forward.
$ cat > talk.yaml <<'EOF'
apiVersion: v1
kind: Pod
metadata: {name: talk, labels: {app: talk}}
spec:
  terminationGracePeriodSeconds: 1
  initContainers:
  - {name: first, image: busybox, command: [echo, prepared]}
  containers:
  - {name: main, image: busybox, command: [sh, -c, 'seq 12; sleep 3600']}
  - {name: side, image: busybox, command: [sh, -c, 'echo beside; sleep 3600']}
EOF
$ kubectl apply -f talk.yaml && kubectl wait pod/talk --for=condition=Ready && sleep 4
  pod/talk created
  pod/talk condition met
$ kubectl logs talk --tail=2
  Defaulted container "main" out of: main, side, first (init)
  11
  12
$ kubectl logs talk first; kubectl logs talk -c main --limit-bytes=4; kubectl logs talk -c side --timestamps
  prepared
  1
  2
  <time> beside
$ kubectl logs -l app=talk -c main | head -1; kubectl logs talk -c main --since=2s
  3
$ kubectl logs talk --all-containers --prefix --tail=1 | sort
  [pod/talk/first] prepared
  [pod/talk/main] 12
  [pod/talk/side] beside
$ kubectl logs talk -c main --previous
  Error from server (BadRequest): previous terminated container "main" in pod "talk" not found
  [exit 1]
$ kubectl logs nope
  error: error from server (NotFound): pods "nope" not found in namespace "default"
  [exit 1]
$ kubectl logs -l app=nope
  No resources found in default namespace.
$ kubectl exec talk -- echo hello
  Defaulted container "main" out of: main, side, first (init)
  hello
$ echo piped | kubectl exec -i talk -c main -- cat
  piped
$ echo 'echo $((1+2))' | kubectl exec -it talk -c main -- sh
  Unable to use a TTY - input is not a terminal or the right kind of file
  3
$ kubectl exec talk -c main -- sh -c 'echo bad >&2; exit 3'
  bad
  command terminated with exit code 3
  [exit 3]
$ kubectl exec talk -c main -- nope
  error: Internal error occurred: Internal error occurred: error executing command in container: failed to exec in container: failed to start exec "<digest>": OCI runtime exec failed: exec failed: unable to start container process: exec: "nope": executable file not found in $PATH: unknown
  [exit 1]
$ kubectl exec talk ls
  error: exec [POD] [COMMAND] is not supported anymore. Use exec [POD] -- [COMMAND] instead
  See 'kubectl exec -h' for help and examples
  [exit 1]
$ mkdir -p site/css; echo page > site/index.html; echo style > site/css/a.css; kubectl cp site talk:/tmp -c main; kubectl cp site/index.html default/talk:/tmp/other.html -c main; kubectl exec talk -c main -- cat /tmp/site/css/a.css /tmp/other.html
  style
  page
$ kubectl cp -c main talk:tmp/site back; kubectl cp -c main talk:tmp/other.html one.html; cat back/css/a.css one.html
  style
  page
$ kubectl cp absent talk:/tmp
  error: absent doesn't exist in local filesystem
  [exit 1]
$ kubectl cp a b
  error: one of src or dest must be a remote file specification
  [exit 1]
$ kubectl run quick --image=busybox --restart=Never -i --rm --quiet -- echo once 2>/dev/null | uniq
  once
$ kubectl run fails --image=busybox --restart=Never --attach --rm -- sh -c 'sleep 3; echo late; exit 4'
  All commands and output from this session will be recorded in container logs, including credentials and sensitive information passed through the command prompt.
  If you don't see a command prompt, try pressing enter.
  late
  pod "fails" deleted from default namespace
  pod default/fails terminated (Error)
  [exit 4]
$ echo 'echo from stdin' | kubectl run typed --image=busybox --restart=Never -i --rm -- sh
  All commands and output from this session will be recorded in container logs, including credentials and sensitive information passed through the command prompt.
  If you don't see a command prompt, try pressing enter.
  from stdin
  pod "typed" deleted from default namespace
$ kubectl run other --image=busybox --rm
  error: --rm should only be used for attached containers
  [exit 1]
$ kubectl run ticks --image=busybox --restart=Never -- sh -c 'sleep 4; echo tick' && kubectl wait pod/ticks --for=condition=Ready && kubectl attach ticks -q; sleep 3; kubectl attach ticks
  pod/ticks created
  pod/ticks condition met
  tick
  error: cannot attach a container in a completed pod; current phase is Succeeded
  [exit 1]
$ kubectl debug talk --attach -q --image=busybox -c look --profile=general -- sh -c 'sleep 3; hostname'; kubectl get pod talk -o jsonpath='{.spec.ephemeralContainers[*].name}'
  talk
  look
$ kubectl debug talk --image=busybox --profile=general -- true
  Defaulting debug container name to debugger-<id>.
$ kubectl debug talk --copy-to=copy --set-image=side=alpine --profile=general; kubectl get pod copy -o jsonpath='{.spec.containers[*].image}'
  busybox alpine
$ kubectl debug node/lab-worker --image=busybox --profile=general -- true
  Creating debugging pod node-debugger-lab-worker-<id> with container debugger on node lab-worker.
$ kubectl create deployment web --image=nginx --replicas=2 && kubectl expose deployment web --port=8000 --target-port=80 && kubectl rollout status deployment/web >/dev/null
  deployment.apps/web created
  service/web exposed
$ kubectl logs deployment/web --tail=0; kubectl exec deployment/web -- true
  Found 2 pods, using pod/web-<hash>-<id>
$ kubectl port-forward service/web 18080:8000 > forward.log & sleep 2; curl -s -o /dev/null -w '%{http_code}\n' localhost:18080; kill $!; head -1 forward.log
  200
  Forwarding from 127.0.0.1:18080 -> 80
$ kubectl port-forward service/web 18080:1
  error: Service web does not have a service port 1
  [exit 1]
$ kubectl port-forward ticks 18080:80
  error: unable to forward port because pod is not running. Current status=Succeeded
  [exit 1]
