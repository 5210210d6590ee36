load("@stdlib//manifests.star", "claim")
load("_course.star", "app", "declare", "up")

title = "Fix: a claim that stays Pending"
topic = "storage"
task = """
The Deployment archive should use the PersistentVolume disk, through the claim
data, but its pod is Pending. Get it running on that volume.
"""

def setup():
    declare("v1", "PersistentVolume", "disk", {"storageClassName": "manual", "capacity": {"storage": "2Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/mnt/disk"}})
    apply(claim("data", "5Gi", "manual"))
    app("archive", "nginx", claims = {"data": "/data"})

checks = [
    (1, "archive is ready", lambda: up("deploy/archive")),
    (1, "data is bound to disk", lambda: assert.eq(get("pvc/data").spec.volumeName, "disk")),
]

hints = [
    "Compare the class, the access modes and the size of the two.",
    "A claim cannot be made smaller. Delete it, and create it again.",
]

solution = """
kubectl delete pvc data
kubectl apply -f - <<'EOF'
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  storageClassName: manual
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 2Gi}}
EOF
"""

wrong = [
    solution.replace("manual", "standard"),
]
