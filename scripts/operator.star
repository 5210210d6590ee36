# Writing an operator in thirty lines
#
# An operator is a custom resource and a controller that makes it mean something.

load("@stdlib//checks.star", "owned_by", "ready")
load("@stdlib//manifests.star", "deployment")

step("A CustomResourceDefinition adds the kind Site")
apply({
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "sites.example.com"},
    "spec": {"group": "example.com", "scope": "Namespaced", "names": {"kind": "Site", "plural": "sites"}, "versions": [
        {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}},
    ]},
})

def site(replicas):
    return {"apiVersion": "example.com/v1", "kind": "Site", "metadata": {"name": "shop"}, "spec": {"replicas": replicas}}

print(apply(site(2)))
settle()
print("By itself a Site is only a record.")
assert.eq(get("pods"), [])

step("A controller gives each Site a Deployment that it owns, and reports on it")

def reconcile(site):
    wanted = deployment(site.metadata.name, "nginx", replicas = site.spec.replicas)
    wanted["metadata"]["ownerReferences"] = [
        {"apiVersion": site.apiVersion, "kind": site.kind, "name": site.metadata.name, "uid": site.metadata.uid, "controller": True},
    ]
    patch(site, {"status": {"ready": apply(wanted).status.readyReplicas}}, type = "merge")

controller("sites", reconcile, owns = ["deployments"])
settle()
print(get("pods"))
assert.true(owned_by("deploy/shop", "site/shop"))
assert.eq(get("site/shop").status.ready, 2)

step("It follows a change to the Site, and undoes one to the Deployment")
print(apply(site(3)))
print(delete("deploy/shop", wait = False))
settle()
assert.true(ready("deploy/shop"))
assert.eq(get("site/shop").status.ready, 3)

step("Deleting the Site needs no code: the garbage collector follows the owner reference")
print(delete("site/shop"))
settle()
assert.eq([get("deployments"), get("pods")], [[], []])
