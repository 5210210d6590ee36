# A StatefulSet's claims: their names, who owns them under each retention policy, and the events.
$ for i in 1 2; do echo "{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk$i}, spec: {storageClassName: manual, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /mnt/disk$i, type: DirectoryOrCreate}}}" | kubectl apply -f -; done
  persistentvolume/disk1 created
  persistentvolume/disk2 created
$ echo '{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {serviceName: db, replicas: 2, selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: nginx, volumeMounts: [{name: data, mountPath: /data}]}]}}, volumeClaimTemplates: [{metadata: {name: data, labels: {tier: disk}}, spec: {storageClassName: manual, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}' | kubectl apply -f -
  statefulset.apps/db created
$ kubectl rollout status sts/db | tail -1
  partitioned roll out complete: 2 new pods have been updated...
$ claims() { kubectl get pvc -o custom-columns=NAME:.metadata.name,PHASE:.status.phase,LABELS:.metadata.labels,OWNER:.metadata.ownerReferences[*].name,CONTROLLER:.metadata.ownerReferences[*].controller; }; claims
  NAME PHASE LABELS OWNER CONTROLLER
  data-db-0 Bound map[app:db tier:disk] <none> <none>
  data-db-1 Bound map[app:db tier:disk] <none> <none>
$ kubectl get sts db -o jsonpath='{.status}'
  {"availableReplicas":2,"collisionCount":0,"currentReplicas":2,"currentRevision":"db-<hash>","observedGeneration":1,"readyReplicas":2,"replicas":2,"updateRevision":"db-<hash>","updatedReplicas":2}
$ kubectl get pod db-1 -o jsonpath='{.metadata.generateName} {.spec.hostname} {.spec.subdomain} {.spec.volumes[0]}'
  db- db-1 db {"name":"data","persistentVolumeClaim":{"claimName":"data-db-1"}}
$ kubectl exec db-1 -- sh -c 'echo kept > /data/file'
$ kubectl delete pod db-1
  pod "db-1" deleted from default namespace
$ sleep 3; kubectl wait --for=condition=Ready pod/db-1 --timeout=60s && kubectl exec db-1 -- cat /data/file
  pod/db-1 condition met
  kept
$ kubectl patch sts db -p '{"spec":{"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Delete","whenScaled":"Delete"}}}'
  statefulset.apps/db patched
$ sleep 3; claims
  NAME PHASE LABELS OWNER CONTROLLER
  data-db-0 Bound map[app:db tier:disk] db true
  data-db-1 Bound map[app:db tier:disk] db true
$ kubectl scale sts db --replicas=1
  statefulset.apps/db scaled
$ sleep 15; claims
  NAME PHASE LABELS OWNER CONTROLLER
  data-db-0 Bound map[app:db tier:disk] db true
$ kubectl get events --field-selector involvedObject.kind=StatefulSet -o custom-columns=TYPE:.type,REASON:.reason,MESSAGE:.message | sort
  Normal SuccessfulCreate create Claim data-db-0 Pod db-0 in StatefulSet db success
  Normal SuccessfulCreate create Claim data-db-1 Pod db-1 in StatefulSet db success
  Normal SuccessfulCreate create Pod db-0 in StatefulSet db successful
  Normal SuccessfulCreate create Pod db-1 in StatefulSet db successful
  Normal SuccessfulDelete delete Pod db-1 in StatefulSet db successful
  Normal SuccessfulUpdate update Pod db-0 in StatefulSet db successful
  Normal SuccessfulUpdate update Pod db-1 in StatefulSet db successful
  TYPE REASON MESSAGE
$ kubectl delete sts db
  statefulset.apps "db" deleted from default namespace
$ sleep 15; kubectl get pvc,pods,controllerrevisions
  No resources found in default namespace.
