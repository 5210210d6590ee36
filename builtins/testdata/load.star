load("@stdlib//manifests.star", "deployment", "service")

def autoscale(name, target = {"type": "Utilization", "averageUtilization": 50}, resource = "cpu", more = [], **spec):
    create({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": name}, "spec": dict(
        dict(maxReplicas = 10, scaleTargetRef = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}),
        metrics = [{"type": "Resource", "resource": {"name": resource, "target": target}}] + more,
        **spec
    )})

def steady(cpu, replicas = 1):
    """A Deployment whose pods each use so much CPU, and request 100m."""
    image("app", cpu = cpu, memory = "300Mi")
    create(deployment("app", "app", replicas = replicas, requests = {"cpu": "100m"}))
    sleep("1m")

def size(name = "app"):
    return get("deploy", name).spec.replicas

def sizes(seconds, times):
    """The size after each of some waits."""
    return [sleep(seconds) or size() for _ in range(times)]

def reasons():
    return [c.reason for c in get("hpa/app").status.conditions]

def test_the_walkthrough():
    create([deployment("php-apache", "registry.k8s.io/hpa-example", port = 80, requests = {"cpu": "200m"}, limits = {"cpu": "500m"}), service("php-apache")])
    autoscale("php-apache")
    sleep("1m")
    assert.contains(str(get("hpa")), "cpu: 0%/50%")
    run("load", "busybox:1.28", ["sh", "-c", "while sleep 0.01; do wget -q -O- http://php-apache; done"])
    sleep("10m")
    assert.eq(size("php-apache"), 7)
    assert.contains(events("hpa/php-apache", reason = "SuccessfulRescale")[0].message, "New size: 4; reason: cpu resource utilization (percentage of request) above target")
    delete("pod/load", force = True)
    sleep("4m45s")
    assert.eq(size("php-apache"), 7)
    sleep("1m")
    assert.eq(size("php-apache"), 1)

def test_unknown_without_requests():
    create(deployment("app", "nginx"))
    autoscale("app")
    sleep("10m")
    assert.contains(str(get("hpa")), "cpu: <unknown>/50%")
    assert.contains(events("hpa/app", reason = "FailedGetResourceMetric")[-1].message, "failed to get cpu utilization: missing request for cpu in container app")
    patch("deploy/app", {"spec": {"template": {"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": "100m"}}}]}}}})
    eventually(lambda: "cpu: 0%/50%" in str(get("hpa")), timeout = "1m")

def test_tolerance():
    steady("55m", replicas = 4)
    autoscale("app")
    assert.eq(sizes(600, 1), [4])
    patch("hpa/app", [{"op": "replace", "path": "/spec/metrics/0/resource/target/averageUtilization", "value": 49}])
    assert.eq(sizes(15, 1), [5])

def test_growth_is_limited():
    steady("900m")
    autoscale("app", maxReplicas = 12)
    assert.eq(sizes(15, 1), [4])
    assert.eq(reasons(), ["SucceededRescale", "ValidMetricFound", "ScaleUpLimit"])
    assert.eq(sizes(15, 3), [8, 12, 12])
    assert.eq(reasons()[2], "TooManyReplicas")

def test_pods_that_are_not_ready_count_as_idle():
    steady("80m", replicas = 2)
    cordon(["lab-worker", "lab-worker2"])
    autoscale("app")
    assert.eq(sizes(600, 1), [4])
    assert.contains(str(get("hpa")), "cpu: 80%/50%")

def test_memory():
    steady("0", replicas = 2)
    autoscale("app", {"type": "AverageValue", "averageValue": "200Mi"}, "memory")
    assert.eq(sizes(15, 1), [3])
    assert.eq(get("hpa/app").status.currentMetrics[0].resource.current.averageValue, "314572800")

def test_one_container():
    steady("100m", replicas = 2)
    one = lambda name: {"type": "ContainerResource", "containerResource": {"name": "cpu", "container": name, "target": {"type": "Utilization", "averageUtilization": 50}}}
    autoscale("app", {"type": "Utilization", "averageUtilization": 100}, more = [one("app")])
    assert.eq(sizes(15, 1), [4])

def test_a_broken_metric_holds_off_shrinking():
    steady("0", replicas = 4)
    autoscale("app", more = [{"type": "Pods", "pods": {"metric": {"name": "qps"}, "target": {"type": "AverageValue", "averageValue": 1}}}])
    assert.eq(sizes(3600, 1), [4])
    assert.eq(reasons()[1], "FailedGetPodsMetric")

def test_scale_down_policies():
    """The documentation's example: from 80 replicas, a tenth a minute until four is more."""
    steady("0", replicas = 80)
    policies = [{"type": "Pods", "value": 4, "periodSeconds": 60}, {"type": "Percent", "value": 10, "periodSeconds": 60}]
    autoscale("app", minReplicas = 10, maxReplicas = 100, behavior = {"scaleDown": {"stabilizationWindowSeconds": 0, "policies": policies}})
    assert.eq(sizes(60, 9), [72, 64, 57, 51, 45, 40, 36, 32, 28])
    patch("hpa/app", {"spec": {"behavior": {"scaleDown": {"selectPolicy": "Min"}}}})
    assert.eq(sizes(60, 2), [25, 22])
    patch("hpa/app", {"spec": {"behavior": {"scaleDown": {"selectPolicy": "Disabled"}}}})
    assert.eq(sizes(3600, 1), [22])
    assert.eq(reasons()[2], "ScaleDownLimit")

def test_scale_up_window():
    steady("100m")
    autoscale("app", behavior = {"scaleUp": {"stabilizationWindowSeconds": 120}})
    assert.eq(sizes(120, 1), [1])
    assert.eq(reasons()[0], "ScaleUpStabilized")
    assert.eq(sizes(15, 1), [2])

def test_the_window_starts_when_a_long_calm_ends():
    steady("50m", replicas = 4)
    autoscale("app")
    sleep("24h")
    patch("hpa/app", [{"op": "replace", "path": "/spec/metrics/0/resource/target/averageUtilization", "value": 100}])
    assert.eq(sizes(285, 1), [4])
    assert.eq(reasons()[0], "ScaleDownStabilized")
    assert.eq(sizes(15, 1), [2])

def test_scaling_by_hand():
    steady("0")
    autoscale("app", minReplicas = 2)
    sleep("1h")
    scale("deploy/app", 0)
    assert.eq(sizes(3600, 1), [0])
    scale("deploy/app", 50)
    assert.eq(sizes(15, 1), [10])
    assert.eq(sizes(600, 1), [2])

def test_two_autoscalers_for_one_target_both_stand_back():
    steady("50m")
    autoscale("app")
    sleep("1h5s")
    autoscale("twin", scaleTargetRef = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "app"})
    sleep("1m")
    assert.eq([h.status.conditions[1].reason for h in get("hpa")], ["AmbiguousSelector"] * 2)
    delete("hpa/twin")
    sleep(15)
    assert.eq(reasons()[1], "ValidMetricFound")
