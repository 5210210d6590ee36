"""A small controller-runtime for models of operators: caches, a work queue, writes, conditions, events and webhooks.

Objects are plain dicts. A reconciler is called again whenever something that it has read changes, when the time that it
returned has come, and with a back-off after a write that failed.
"""

_API = "https://kubernetes.default.svc"
_FIRST_RETRY = 100 * time.millisecond
_LAST_RETRY = 5 * time.minute

def kind(api_version, name, plural):
    """Describes a kind for the other functions."""
    return (api_version, name, plural)

def operator(process, name):
    """Returns the state of an operator that runs as a process. name is its field manager, and the source of its events."""
    return {"process": process, "name": name, "objects": {}, "owned": {}, "readers": {}, "current": None, "error": None}

def field(obj, path, default = None):
    """Returns what is at a path such as "spec.issuerRef.name", or the default."""
    for name in path.split("."):
        obj = obj.get(name) if obj else None
    return default if obj == None else obj

def annotation(obj, name, default = None):
    """Returns an annotation of an object, which may be None."""
    return field(obj, "metadata.annotations", {}).get(name, default)

def timestamp(t):
    """Returns a time as objects hold it."""
    return t.format("2006-01-02T15:04:05Z07:00")

def owner_reference(obj):
    """Returns the reference that makes obj the controller of another object."""
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "name": obj["metadata"]["name"], "uid": obj["metadata"]["uid"],
            "controller": True, "blockOwnerDeletion": True}

def condition(obj, type):
    """Returns a condition of an object, or an empty dict."""
    for found in field(obj, "status.conditions", []):
        if found["type"] == type:
            return found
    return {}

def holds(obj, type):
    """Reports whether a condition is true."""
    return condition(obj, type).get("status") == "True"

def set_condition(obj, type, is_true, reason, message = "", observed = True):
    """Sets a condition in obj, and reports whether that changed it. observed adds the generation."""
    old = condition(obj, type)
    new = {"type": type, "status": "True" if is_true else "False", "reason": reason}
    new["lastTransitionTime"] = old.get("status") == new["status"] and old.get("lastTransitionTime") or timestamp(time.now())
    if message:
        new["message"] = message
    if observed:
        new["observedGeneration"] = obj["metadata"]["generation"]
    conditions = [new if c == old else c for c in field(obj, "status.conditions", [])]
    obj.setdefault("status", {})["conditions"] = conditions if old else conditions + [new]
    return new != old

def _depend(op, key):
    op["readers"].setdefault(key, {})[op["current"]] = True

def cached(op, kind, namespace, name):
    """Returns a copy of an object of a watched kind, or None. The namespace of a cluster's object is ""."""
    key = (kind, namespace, name)
    _depend(op, key)
    return op["objects"][key].to_dict() if key in op["objects"] else None

def owned(op, kind, owner):
    """Returns copies of the objects of a watched kind that name an owner."""
    key = (kind, owner["metadata"]["uid"])
    _depend(op, key)
    return [op["objects"][found].to_dict() for found in sorted(op["owned"].get(key, {}))]

def path_of(kind, namespace = "", name = ""):
    """Returns the API's path of a collection or an object."""
    api_version, _, plural = kind
    parts = ["/apis" if "/" in api_version else "/api", api_version, namespace and "namespaces/" + namespace, plural, name]
    return "/".join([part for part in parts if part])

def request(op, method, path, body = None, content_type = "application/json"):
    """Calls the API as the pod's service account. Returns the reply, or None after a failure, which op["error"] then holds."""
    headers = {"Content-Type": content_type, "User-Agent": op["name"], "Prefer": "managed-fields=omit"}
    response = op["process"].fetch(_API + path, method, headers, json.encode(body) if body else "")
    reply = json.decode(response.body, {})
    if response.status // 100 == 2:
        return reply
    op["error"] = reply.get("message", response.body)
    return None

def _path(kind, obj):
    return path_of(kind, field(obj, "metadata.namespace", ""), obj["metadata"]["name"])

def _typed(kind, obj):
    return dict(obj, apiVersion = kind[0], kind = kind[1])

def create_object(op, kind, obj, dry_run = False):
    """Creates an object, and returns it or None."""
    path = path_of(kind, field(obj, "metadata.namespace", ""))
    return request(op, "POST", path + ("?dryRun=All" if dry_run else ""), _typed(kind, obj))

def update_object(op, kind, obj):
    """Replaces an object, and returns it or None."""
    return request(op, "PUT", _path(kind, obj), obj)

def update_status(op, kind, obj):
    """Replaces an object's status, and returns the object or None."""
    return request(op, "PUT", _path(kind, obj) + "/status", obj)

def apply_object(op, kind, obj):
    """Applies an object on the server, by force, and returns it or None."""
    path = _path(kind, obj) + "?force=true&fieldManager=" + op["name"]
    return request(op, "PATCH", path, _typed(kind, obj), "application/apply-patch+yaml")

def delete_object(op, kind, obj):
    """Deletes an object."""
    return request(op, "DELETE", _path(kind, obj))

def record_event(op, obj, type, reason, message, source = None):
    """Records an event about an object. Its failure is not tried again."""
    metadata, error, now = obj["metadata"], op["error"], time.now()
    subject = {name: metadata[name] for name in ["namespace", "name", "uid", "resourceVersion"] if name in metadata}
    create_object(op, kind("v1", "Event", "events"), {
        "metadata": {"namespace": metadata.get("namespace", "default"), "name": "%s.%x" % (metadata["name"], now.unix_nano)},
        "involvedObject": dict(subject, apiVersion = obj["apiVersion"], kind = obj["kind"]),
        "type": type, "reason": reason, "message": message, "source": {"component": source or op["name"]},
        "count": 1, "firstTimestamp": timestamp(now), "lastTimestamp": timestamp(now),
    })
    op["error"] = error

def is_served(op, kind):
    """Reports whether the API has a kind."""
    resources = field(request(op, "GET", path_of(kind).rpartition("/")[0]), "resources", [])
    return kind[2] in [resource["name"] for resource in resources]

def _store(op, kind, event):
    """Brings the caches up to date, and returns the keys under which the change may have been read."""
    metadata = event.object.metadata
    key = (kind, metadata.namespace or "", metadata.name)
    touched = [key]
    old = op["objects"].pop(key, None)
    for owner in old and old.metadata.ownerReferences or []:
        op["owned"][(kind, owner.uid)].pop(key, None)
        touched.append((kind, owner.uid))
    if event.type != "DELETED":
        op["objects"][key] = event.object
        for owner in metadata.ownerReferences or []:
            op["owned"].setdefault((kind, owner.uid), {})[key] = True
            touched.append((kind, owner.uid))
    return touched

def _reconcile(op, reconciler, key, failures):
    """Calls a reconciler, and returns when to call it again, or None."""
    op["current"], op["error"] = key, None
    again = reconciler(op, op["objects"][key].to_dict())
    if not op["error"]:
        failures.pop(key, None)
        return again
    op["process"].write('"re-queuing item due to error processing" err=%r key="%s/%s"\n' % (op["error"], key[1], key[2]), stderr = True)
    failures[key] = min(2 * failures.get(key, _FIRST_RETRY), _LAST_RETRY)
    return time.now() + failures[key]

def _position(ordered, item):
    """Returns where an item is, or belongs, in a sorted list."""
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < item else (low, middle)
    return low

def _set_timer(timers, key, due):
    """Gives a key a time in place of any that it had, or none."""
    ordered, old = timers["ordered"], timers["of"].pop(key, None)
    if old:
        ordered.pop(_position(ordered, (old, key)))
    if due:
        timers["of"][key] = due
        ordered.insert(_position(ordered, (due, key)), (due, key))

def run_operator(op, reconcilers, also = [], wanted = lambda snapshot: True):
    """Watches kinds in all namespaces and reconciles their objects, for ever.

    reconcilers maps kinds to functions of op and an object, which return None or the time at which to look again.
    also lists the kinds that are only read. wanted picks the objects to reconcile from their snapshots.
    """
    process = op["process"]
    kinds = list(reconcilers) + also
    names = [plural + ("." + version.partition("/")[0] if "/" in version else "") for version, _, plural in kinds]
    watches = [process.watch(name, all_namespaces = True) for name in names]
    queue, failures, ordered = {}, {}, []
    timers = {"ordered": ordered, "of": {}}
    while True:
        until = time.now() if queue else ordered[0][0] if ordered else None
        for kind, events in zip(kinds, process.wait(watches, until)):
            for event in events:
                touched = _store(op, kind, event)
                if kind in reconcilers and wanted(event.object):
                    queue[touched[0]] = True
                for key in touched:
                    queue.update(op["readers"].pop(key, {}))
        while ordered and ordered[0][0] <= time.now():
            key = ordered[0][1]
            _set_timer(timers, key, None)
            queue[key] = True
        if not queue:
            continue
        key, _ = queue.popitem()
        _set_timer(timers, key, key in op["objects"] and _reconcile(op, reconcilers[key[0]], key, failures))

def admission_handler(review):
    """Returns a handler for listen() that answers admission reviews.

    review gets the path and the review's request. It returns None to allow it, or some fields of the response, in which
    a patch is a list of operations.
    """

    def handle(http):
        asked = json.decode(http.body, {})
        if "request" not in asked:
            return 400
        response = dict({"uid": asked["request"]["uid"], "allowed": True}, **(review(http.path, asked["request"]) or {}))
        if "patch" in response:
            response.update(patch = base64.encode(json.encode(response["patch"])), patchType = "JSONPatch")
        return json.encode({"apiVersion": asked["apiVersion"], "kind": asked["kind"], "response": response})

    return handle
