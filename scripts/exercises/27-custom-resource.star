load("_course.star", "declare")

title = "Use a custom resource"
topic = "configuration"
task = """
Someone has taught this cluster a new kind, for backups. Find it, and create
one called nightly that keeps 7 copies of the database orders.
"""

def setup():
    spec = {"type": "object", "properties": {
        "database": {"type": "string", "description": "The database to back up."},
        "retain": {"type": "integer", "default": 1, "description": "How many copies to keep."},
    }}
    declare("apiextensions.k8s.io/v1", "CustomResourceDefinition", "backups.ops.example.com", {
        "group": "ops.example.com",
        "scope": "Namespaced",
        "names": {"kind": "Backup", "plural": "backups"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}}],
    })

checks = [
    (1, "nightly backs up orders", lambda: assert.eq(get("backup/nightly").spec.database, "orders")),
    (1, "it keeps 7 copies", lambda: assert.eq(get("backup/nightly").spec.retain, 7)),
]

hints = [
    "kubectl api-resources | grep -i backup",
    "kubectl explain backup.spec",
]

solution = """
kubectl apply -f - <<'EOF'
apiVersion: ops.example.com/v1
kind: Backup
metadata: {name: nightly}
spec: {database: orders, retain: 7}
EOF
"""

wrong = [
    solution.replace(", retain: 7", ""),
]
