# What a restarted container keeps, and debugging by a copy.
$ kubectl create configmap c --from-literal=k=old
  configmap/c created
$ kubectl apply -f - <<'EOF'
apiVersion: v1
kind: Pod
metadata: {name: app, labels: {app: a}}
spec:
  terminationGracePeriodSeconds: 1
  volumes: [{name: c, configMap: {name: c}}, {name: e, emptyDir: {}}]
  initContainers: [{name: init, image: "busybox:1.36", command: [sh, -c, "echo init >> /e/log"], volumeMounts: [{name: e, mountPath: /e}]}]
  containers:
  - name: main
    image: busybox:1.36
    command: [sh, -c, "echo main >> /e/log; until [ -f /tmp/end ]; do sleep 1; done"]
    env: [{name: K, valueFrom: {configMapKeyRef: {name: c, key: k}}}]
    volumeMounts: [{name: c, mountPath: /k, subPath: k}, {name: e, mountPath: /e}, {name: e, mountPath: /sub, subPath: sub}]
    lifecycle: {postStart: {exec: {command: [sh, -c, "sleep 1; echo hook >> /e/log"]}}}
    readinessProbe: {exec: {command: ["true"]}, periodSeconds: 1}
EOF
  pod/app created
$ kubectl wait --for=condition=Ready pod/app --timeout=60s; kubectl patch configmap c -p '{"data":{"k":"new"}}'; sleep 2; kubectl annotate pod app a=1; sleep 3
  pod/app condition met
  configmap/c patched
  pod/app annotated
$ kubectl exec app -c main -- sh -c 'exec 2>&1; rmdir /e/sub; touch /sub/x; ls /sub; cat /k; echo; touch /tmp/end'
  touch: /sub/x: No such file or directory
  old
$ kubectl wait --for=jsonpath='{.status.containerStatuses[0].restartCount}'=1 pod/app --timeout=60s; sleep 3; kubectl exec app -c main -- sh -c 'cat /k; echo; echo $K; cat /e/log; ls /tmp /e'
  pod/app condition met
  new
  new
  init
  main
  hook
  main
  hook
  /e:
  log
  sub
  /tmp:
$ kubectl debug app -q --profile=general --copy-to=copy --container=main -- sh -c 'cat /e/log; sleep 100'; kubectl wait --for=condition=Ready pod/copy --timeout=60s; kubectl get pod copy -o jsonpath='{.metadata.labels} {.spec.shareProcessNamespace} {.spec.containers[0].readinessProbe}{"\n"}'; kubectl logs copy -c main
  pod/copy condition met
   true
  init
$ kubectl debug app -q --profile=general --image=busybox:1.36 -c look --target=main -- sh -c 'cat /proc/1/root/e/log | wc -l; sleep 1000'; sleep 5; kubectl logs app -c look
  5
$ kubectl exec app -c main -- touch /tmp/end; sleep 8; kubectl get pod app -o jsonpath='{.status.ephemeralContainerStatuses[0].state.terminated.exitCode}{"\n"}'
  137
