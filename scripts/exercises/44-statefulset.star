load("_course.star", "answers", "up")

title = "Give pods names and disks of their own"
topic = "storage"
task = """
Run two nginx pods, db-0 and db-1. Each must have its own lasting volume at
/data, and other pods must reach them as db-0.db and db-1.db.
"""

def own_disks():
    up("statefulset/db")
    for name in ["db-0", "db-1"]:
        exec(name, "hostname > /data/owner")
    delete("pod/db-0")
    assert.eq(exec(wait("pod/db-0"), "cat /data/owner"), "db-0\n")

def own_names():
    for name in ["db-0", "db-1"]:
        assert.eq(answers("http://%s.db" % name).pod, name)

checks = [
    (1, "each has a lasting volume of its own", own_disks),
    (1, "each has a name of its own", own_names),
]

hints = [
    "A StatefulSet makes a claim for each pod from volumeClaimTemplates.",
    "The names come from a headless Service, which serviceName must name.",
]

solution = """
kubectl create service clusterip db --clusterip=None --tcp=80
kubectl apply -f - <<'EOF'
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  replicas: 2
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers:
      - name: db
        image: nginx
        volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: 1Gi}}
EOF
"""

wrong = [
    solution.replace("serviceName: db", "serviceName: database"),
]
