load("@stdlib//checks.star", "names")
load("@stdlib//manifests.star", "configmap", "deployment", "namespace")

def test_spellings():
    create(deployment("web", "nginx"))
    for spelling in ["deploy", "Deployment", "deployments", "deployments.apps", "deployment.v1.apps"]:
        assert.eq(get(spelling, "web"), get("deploy/web"))
    assert.fails(lambda: get("deploymnet"), 'unknown kind "deploymnet"; did you mean "deployment"?')
    assert.fails(lambda: get("deploy web"), 'want "deploy/web"')
    assert.fails(lambda: get("deploy/wbe"), 'Error from server (NotFound): deployments.apps "wbe" not found; did you mean "web"?')

def test_selectors_and_namespaces():
    create(namespace("team"))
    run("a", "nginx", labels = {"tier": "front"})
    run("b", "nginx")
    run("c", "nginx", labels = {"tier": "front"}, namespace = "team")
    assert.eq(names(get("pods", selector = "tier=front")), ["a"])
    assert.eq(names(get("pods", selector = {"tier": None})), ["b"])
    assert.eq(names(get("pods", field_selector = "metadata.name=b")), ["b"])
    everywhere = get("pods", selector = "tier=front", all_namespaces = True)
    assert.eq(names(everywhere), ["a", "c"])
    assert.matches(str(everywhere), "^NAMESPACE +NAME")
    assert.eq(get(everywhere[1]).metadata.namespace, "team")
    assert.fails(lambda: get("pod/c"), 'there is one with namespace="team"')
    assert.fails(lambda: get("pod/a", selector = "x"), "name cannot be provided when a selector is specified")

def test_tables_keep_the_age_of_the_snapshot():
    assert.eq(str(get("pods")), "No resources found in default namespace.")
    run("web", "nginx")
    sleep("90s")
    pods = get("pods")
    sleep("1h")
    table = "NAME   READY   STATUS    RESTARTS   AGE\nweb    1/1     Running   0          90s"
    assert.eq(str(pods), table)
    printed()
    print([pod for pod in pods])
    assert.eq(printed(), table + "\n")

def test_outputs():
    create(configmap("c", {"a": "1"}))
    run("web", "nginx")
    assert.eq(str(get("pods", output = "name")), "pod/web")
    assert.eq(yaml.decode(str(get("cm/c", output = "yaml")))["data"], {"a": "1"})
    assert.eq(json.decode(str(get("pods", output = "json")))["kind"], "List")
    assert.matches(str(get("pods,cm")), r"(?s)pod/web.*\n\nNAME.*configmap/c")
    assert.fails(lambda: get("pods", output = "xml"), 'want "wide"')
    assert.fails(lambda: get("pods", "web", "wide"), "want at most 2")

def test_fields():
    web = create(deployment("web", "nginx"))
    assert.eq(web.status.readyReplicas, 0)
    assert.eq(web["spec"]["replicas"], 1)
    assert.eq(web.metadata.deletionTimestamp, None)
    assert.eq(web.metadata.creationTimestamp, "2026-01-01T00:00:00Z")
    assert.eq(web.spec.strategy.rollingUpdate.maxSurge, "25%")
    assert.eq(web.metadata.labels.get("nope", "x"), "x")
    assert.true("replicas" in web.spec and "paused" not in web.spec)
    assert.fails(lambda: web.status.readyReplica, "did you mean .readyReplicas?")
    assert.fails(lambda: web.name, "did you mean .metadata.name?")
    assert.fails(lambda: get("deploy").metadata, "pick one of its 1 objects first")

def test_snapshots_are_read_only():
    web = create(deployment("web", "nginx"))

    def assign():
        web.spec.replicas = 2

    assert.fails(assign, "read-only snapshot")
    copy = web.to_dict()
    copy["spec"]["replicas"] = 2
    assert.eq(web.spec.replicas, 1)

def test_operators_see_through_snapshots():
    web = create(deployment("web", "nginx"))
    assert.true(web.metadata.labels == {"app": "web"})
    assert.true({"app": "db"} != web.metadata.labels)
    assert.true(get("secrets") == [])
    assert.true(web == web.to_dict())
    assert.eq(type(get("pods")), "list")
    assert.eq(len(get("pods") + get("rs") + [web]), 3)
    assert.eq(json.decode(json.encode(web))["kind"], "Deployment")

def test_describe_and_events_follow_the_virtual_clock():
    run("web", "nginx")
    sleep("10m")
    assert.matches(describe("pod", "web"), r"Start Time: +Thu, 01 Jan 2026 00:00:00 \+0000(?s).*Scheduled +10m")
    assert.eq([e.reason for e in events("pod/web")], ["Scheduled", "Pulling", "Pulled", "Created", "Started"])
    assert.matches(str(events("pod/web", reason = "Scheduled")), r"^LAST SEEN +TYPE +REASON +OBJECT +MESSAGE\n10m +Normal +Scheduled +Pod/web")
    sleep("1h")
    assert.eq(str(events("pod/web")), "No events found in default namespace.")

def test_watch():
    run("old", "nginx")
    settle()
    all, one = watch("pods"), watch("pod/new")
    assert.eq(all.events(), [])
    start = now()
    run("new", "nginx")
    delete("pod/old")
    assert.eq([(e.type, e.object.metadata.name) for e in all.events() if e.type != "MODIFIED"], [("ADDED", "new"), ("DELETED", "old")])
    assert.eq(set([e.object.metadata.name for e in one.events()]), set(["new"]))
    assert.eq(all.events()[0].time, start)
    assert.matches(str(all), r"^NAME .*\nold +1/1 +Running .*\nnew +0/1 +Pending")
    all.stop()
    seen = len(all.events())
    delete("pod/new")
    assert.eq(len(all.events()), seen)

def test_a_followed_watch_prints_as_time_passes():
    watch("pods", follow = True)
    run("web", "nginx")
    assert.contains(printed(), "ContainerCreating")
    sleep(5)
    assert.matches(printed(), "(?m)^web +1/1 +Running")

def test_an_object_finds_an_event_that_gives_only_its_uid():
    apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "subject"}})
    about = {"kind": "ConfigMap", "namespace": "default", "uid": get("configmap/subject").metadata.uid}
    apply({"apiVersion": "v1", "kind": "Event", "metadata": {"name": "noted"}, "involvedObject": about, "reason": "Noted"})
    assert.eq([e.reason for e in events(get("configmap/subject"))], ["Noted"])
