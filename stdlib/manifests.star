"""Builders of manifests. Each returns a dict for apply() or create(), which you may change first."""

def _set(**fields):
    """The fields that were given."""
    return {name: value for name, value in fields.items() if value != None}

def _object(api_version, kind, name, namespace, labels = None, **fields):
    metadata = _set(name = name, namespace = namespace, labels = None if labels == None else dict(labels))
    return _set(apiVersion = api_version, kind = kind, metadata = metadata, **fields)

def _labels(name, labels):
    return {"app": name} if labels == None else dict(labels)

def container(name, image, command = None, args = None, port = None, env = None, requests = None, limits = None, mounts = None):
    """A container. env maps names to values, and mounts maps volume names to paths."""
    return _set(
        name = name,
        image = image,
        command = command,
        args = args,
        ports = None if port == None else [{"containerPort": port}],
        env = [{"name": key, "value": value} for key, value in env.items()] if env else None,
        resources = _set(requests = requests, limits = limits) or None,
        volumeMounts = [{"name": volume, "mountPath": path} for volume, path in mounts.items()] if mounts else None,
    )

def pod_spec(name, image, claims = None, node_selector = None, tolerations = None, restart = None, **options):
    """The spec of a pod with one container. claims maps claim names to mount paths; options go to container()."""
    if claims:
        options["mounts"] = options.get("mounts", {}) | claims
    return _set(
        containers = [container(name, image, **options)],
        volumes = [{"name": claim, "persistentVolumeClaim": {"claimName": claim}} for claim in claims] if claims else None,
        nodeSelector = node_selector,
        tolerations = tolerations,
        restartPolicy = restart,
    )

def _template(name, image, labels, options):
    return {"metadata": {"labels": _labels(name, labels)}, "spec": pod_spec(name, image, **options)}

def _replicated(name, image, replicas, labels, options):
    return _set(replicas = replicas, selector = {"matchLabels": _labels(name, labels)}, template = _template(name, image, labels, options))

def pod(name, image, labels = None, namespace = None, **options):
    """A Pod, labelled app=NAME unless labels are given. options go to pod_spec()."""
    return _object("v1", "Pod", name, namespace, _labels(name, labels), spec = pod_spec(name, image, **options))

def deployment(name, image, replicas = 1, labels = None, namespace = None, strategy = None, **options):
    """A Deployment whose pods are labelled app=NAME unless labels are given. options go to pod_spec()."""
    spec = _replicated(name, image, replicas, labels, options) | _set(strategy = strategy)
    return _object("apps/v1", "Deployment", name, namespace, _labels(name, labels), spec = spec)

def replicaset(name, image, replicas = 1, labels = None, namespace = None, **options):
    """A ReplicaSet, with the parameters of deployment()."""
    spec = _replicated(name, image, replicas, labels, options)
    return _object("apps/v1", "ReplicaSet", name, namespace, _labels(name, labels), spec = spec)

def service(name, port = 80, target_port = None, selector = None, type = None, namespace = None):
    """A Service for the pods labelled app=NAME, unless a selector is given."""
    spec = _set(type = type, selector = _labels(name, selector), ports = [_set(port = port, targetPort = target_port)])
    return _object("v1", "Service", name, namespace, spec = spec)

def claim(name, size = "1Gi", storage_class = None, access_modes = ("ReadWriteOnce",), namespace = None):
    """A PersistentVolumeClaim, of the default class unless one is given."""
    spec = _set(accessModes = list(access_modes), resources = {"requests": {"storage": size}}, storageClassName = storage_class)
    return _object("v1", "PersistentVolumeClaim", name, namespace, spec = spec)

def configmap(name, data, namespace = None):
    """A ConfigMap."""
    return _object("v1", "ConfigMap", name, namespace, data = dict(data))

def secret(name, data, namespace = None):
    """A Secret. data holds plain text, which the server encodes."""
    return _object("v1", "Secret", name, namespace, stringData = dict(data))

def namespace(name, labels = None):
    """A Namespace."""
    return _object("v1", "Namespace", name, None, labels)
