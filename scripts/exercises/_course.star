"""What the exercises' set-ups and checks share."""

load("@stdlib//checks.star", "ready")
load("@stdlib//manifests.star", "deployment", "pod")

def app(name, image, container = {}, spec = {}, **options):
    """Applies a Deployment, with more fields in its container and in its pods' spec."""
    manifest = deployment(name, image, **options)
    template = manifest["spec"]["template"]["spec"]
    template["containers"][0].update(container)
    template.update(spec)
    return apply(manifest)

def declare(api_version, kind, name, spec, namespace = None):
    return apply({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}, namespace = namespace)

def up(target, namespace = None):
    """Waits until a pod or a workload is ready, and stays so. It fails with the cause."""
    obj = wait(target, ready, timeout = "4m", namespace = namespace)
    sleep("1m")
    assert.true(ready(get(obj)), why(obj))
    return get(obj)

def pods(app, namespace = None):
    """The pods of an app that are not being deleted."""
    found = [p for p in get("pods", selector = {"app": app}, namespace = namespace) if not p.metadata.deletionTimestamp]
    assert.true(found, "there is a pod with app=" + app)
    return found

def container(target):
    """The first container of a workload."""
    return get(target).spec.template.spec.containers[0]

def visitor(app = "visitor", namespace = None):
    """A new pod with that label, to send requests from."""
    manifest = pod(app, "busybox", command = ["sleep", "365d"], namespace = namespace)
    manifest["metadata"] = manifest["metadata"] | {"name": None, "generateName": app + "-"}
    return wait(create(manifest))

def answers(url, from_pod = None):
    """Fails unless a request from a pod gets a 200, and returns the response."""
    response = curl(url, from_pod = from_pod or visitor(), timeout = 5)
    assert.eq(response.status, 200, url)
    return response

def blocked(url, from_pod):
    assert.true(catch(lambda: curl(url, from_pod = from_pod, timeout = 5)), "the request to %s gets no answer" % url)

def may(account, request):
    """Whether a ServiceAccount of the namespace default may do something."""
    return kubectl("auth can-i %s --as system:serviceaccount:default:%s" % (request, account), check = False).strip().endswith("yes")
