load("@stdlib//checks.star", "names")
load("@stdlib//manifests.star", "configmap", "deployment", "namespace", "pod")

def test_outcomes():
    assert.eq(str(apply(configmap("c", {"a": "1"}))), "configmap/c created")
    assert.eq(str(apply(configmap("c", {"a": "1"}))), "configmap/c unchanged")
    assert.eq(str(apply([configmap("c", {"a": "2"}), deployment("d", "nginx")])), "configmap/c configured\ndeployment.apps/d created")
    assert.eq(str(apply(deployment("d", "nginx"))), "deployment.apps/d unchanged")

def test_removes_only_what_it_applied():
    apply(configmap("c", {"mine": "1", "dropped": "2"}))
    patch("cm/c", {"data": {"theirs": "3"}})
    assert.eq(apply(configmap("c", {"mine": "1"})).data, {"mine": "1", "theirs": "3"})

def test_warns_of_an_object_that_was_created():
    create(configmap("c", {}))
    apply(configmap("c", {"a": "1"}))
    assert.contains(printed(), "Warning: resource configmap/c is missing the kubectl.kubernetes.io/last-applied-configuration")

def test_documents_lists_and_anchors():
    applied = apply("""
    ---
    # nothing but a comment
    ---
    apiVersion: v1
    kind: List
    items:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {name: a, labels: &labels {tier: front}}
      data: *labels
    ---
    {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b"}}
    """)
    assert.eq(names(applied), ["a", "b"])
    assert.eq(applied[0].data, {"tier": "front"})

def test_paths():
    assert.eq(apply("files/folder/a.yaml").metadata.name, "a")
    assert.eq(names(apply("files/folder")), ["a", "b"])
    assert.eq(apply("files/overlay").metadata.name, "test-settings")
    assert.fails(lambda: apply("files/nope.yaml"), 'the path "testdata/files/nope.yaml" does not exist')

def test_faults_have_file_line_and_path():
    message = assert.fails(lambda: apply("files/faulty.yaml"))
    assert.contains(message, 'faulty.yaml:13: spec.containers[0].imagee: unknown field; did you mean "image"?')
    assert.contains(message, 'faulty.yaml:15: spec.containers[0].ports[0].containerPort: got the string "80", want an int32')
    assert.contains(message, "configmap/fine created")
    assert.eq(get("pods"), [])

def test_faults_in_the_script_have_its_lines():
    manifest = """
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: inline
      annotations:
        enabled: true
    """
    assert.fails(lambda: apply(manifest), "apply.star:58: metadata.annotations[enabled]: got the boolean true, want a string; put it in quotes")

def test_a_refused_update_changes_nothing():
    before = apply(deployment("web", "nginx"))
    before = get(before)
    assert.fails(lambda: apply(deployment("web", "nginx", replicas = 3, labels = {"app": "other"})), "field is immutable")
    assert.eq(get("deploy/web"), before)

def test_a_syntax_error_anywhere_applies_nothing():
    assert.fails(lambda: apply([configmap("c", {}), "kind: [\n"]), "manifest:1")
    assert.fails(lambda: get("cm/c"), "not found")

def test_text_from_a_web_page():
    assert.fails(lambda: apply("```yaml\nkind: Pod\n```"), "manifest:1: error converting YAML to JSON: yaml: found character that cannot start any token; remove the Markdown fence")
    assert.fails(lambda: apply("apiVersion:\u00a0v1\nkind: Pod\n"), "no-break or full-width space")
    assert.fails(lambda: apply("metadata:\n\tname: x\n"), "indent with spaces, not tabs")

def test_many_refusals_are_summed_up():
    message = assert.fails(lambda: apply([configmap("c%d" % i, {"a": i if i % 2 else "fine"}) for i in range(30)]))
    assert.contains(message, "manifest[1]: data[a]: got the number 1")
    assert.contains(message, "and 5 more were refused\nthe other 15 were done")

def test_namespaces():
    apply(namespace("team"))
    assert.eq(apply(configmap("c", {}), namespace = "team").metadata.namespace, "team")
    assert.fails(lambda: apply(configmap("c", {}, namespace = "team"), namespace = "default"), "does not match the namespace")
    assert.fails(lambda: apply(configmap("c", {}), namespace = "nope"), 'namespaces "nope" not found')

def test_what_is_not_a_manifest():
    assert.fails(lambda: apply(""), "no objects passed to apply")
    assert.fails(lambda: apply(3), "got int, want YAML, a path, a dict")
    assert.fails(lambda: apply({"kind": "Pod"}), "apiVersion not set")
    assert.fails(lambda: apply(pod("p", "nginx") | {"apiVersion": "apps/v1"}), 'did you mean apiVersion "v1"?')
    cyclic = {}
    cyclic["spec"] = cyclic
    assert.fails(lambda: apply(cyclic), "contains itself")

def test_generated_names():
    manifest = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"generateName": "c-"}}
    assert.matches(create(manifest).metadata.name, "^c-.{5}$")
    assert.fails(lambda: apply(manifest), "cannot use generate name with apply")

def test_record():
    applied = apply("files/folder/a.yaml", record = True)
    assert.eq(applied.metadata.annotations["kubernetes.io/change-cause"], "kubectl apply --filename=files/folder/a.yaml --record=true")

def test_custom_resources():
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": {"size": {"type": "integer"}}}}}
    apply([{
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "pools.example.com"},
        "spec": {"group": "example.com", "scope": "Namespaced", "names": {"plural": "pools", "kind": "Pool"}, "versions": [{
            "name": "v1",
            "served": True,
            "storage": True,
            "schema": {"openAPIV3Schema": schema},
            "subresources": {"scale": {"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size"}},
        }]},
    }, {"apiVersion": "example.com/v1", "kind": "Pool", "metadata": {"name": "p"}, "spec": {"size": 1}}])
    assert.eq(patch("pool/p", {"spec": {"size": 2}}).spec.size, 2)
    assert.eq(scale("pool/p", 3).spec.size, 3)
    assert.eq(get("pool/p").status, None)
    assert.matches(describe("pool/p"), "Size: +3")
