"""Questions about objects, for assert.true(), wait() and eventually().

Each takes a snapshot, a list of them, or a "kind/name" to read now. A check holds for a list if the list is not empty
and it holds for every item.
"""

def _objects(target):
    if type(target) == "string":
        target = get(target)
    return list(target) if type(target) in ("list", "tuple", "result_list") else [target]

def _each(target, holds):
    objects = _objects(target)
    return len(objects) > 0 and all([holds(obj) for obj in objects])

def _condition(obj, name, status):
    conditions = obj.status.conditions if obj.status else None
    return any([c.type == name and c.status == status for c in conditions or []])

def has_condition(target, name, status = "True"):
    """Whether the condition of that type has that status."""
    return _each(target, lambda obj: _condition(obj, name, status))

def _ready(obj):
    if obj.metadata.deletionTimestamp:
        return False
    if obj.kind in ("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"):
        status = obj.status
        updated = getattr(status, "updatedReplicas", status.replicas)
        counts = [status.replicas, status.readyReplicas, updated]
        return status.observedGeneration == obj.metadata.generation and counts == [obj.spec.replicas] * 3
    if obj.kind == "DaemonSet":
        counts = [obj.status.numberReady, obj.status.updatedNumberScheduled]
        return obj.status.observedGeneration == obj.metadata.generation and counts == [obj.status.desiredNumberScheduled] * 2
    if obj.kind == "PersistentVolumeClaim":
        return obj.status.phase == "Bound"
    return _condition(obj, "Ready", "True")

def ready(target):
    """Whether a pod or a node is Ready, a workload has all of its pods up to date and ready, or a claim is bound."""
    return _each(target, _ready)

def running(target):
    """Whether a pod is in the phase Running, and is not being deleted."""
    return _each(target, lambda pod: pod.status.phase == "Running" and not pod.metadata.deletionTimestamp)

def owned_by(target, owner):
    """Whether an owner reference points at that very object, and not at an earlier one of the same name."""
    uids = [obj.metadata.uid for obj in _objects(owner)]
    return _each(target, lambda obj: any([ref.uid in uids for ref in obj.metadata.ownerReferences]))

def runs_on(target, node):
    """Whether a pod is bound to a node, given by its name or as an object, or to one of a list of nodes."""
    nodes = [node] if type(node) == "string" and "/" not in node else _objects(node)
    wanted = [n if type(n) == "string" else n.metadata.name for n in nodes]
    return _each(target, lambda pod: pod.spec.nodeName in wanted)

def names(target):
    """The names of the objects."""
    return [obj.metadata.name for obj in _objects(target)]

def restarts(target):
    """How often the containers of the pods have restarted, in all."""
    total = 0
    for pod in _objects(target):
        for status in pod.status.initContainerStatuses + pod.status.containerStatuses:
            total += status.restartCount
    return total
