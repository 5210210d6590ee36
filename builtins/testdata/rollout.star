load("@stdlib//checks.star", "names", "ready")
load("@stdlib//manifests.star", "deployment")

def web(**options):
    create(deployment("web", "nginx:1.25", replicas = 2, **options))
    rollout_status("deploy/web")

def images():
    return {h.revision: h.template.spec.containers[0].image for h in rollout_history("deploy/web")}

def test_status():
    web()
    set_image("deploy/web", {"web": "nginx:1.26"})
    lines = rollout_status("deploy/web").splitlines()
    assert.eq(lines[0], 'Waiting for deployment "web" rollout to finish: 1 out of 2 new replicas have been updated...')
    assert.eq(lines[-1], 'deployment "web" successfully rolled out')
    assert.true(ready("deploy/web"))

def test_status_gives_the_cause():
    web()
    set_image("deploy/web", {"web": "nginx:1.91"})
    assert.fails(lambda: rollout_status("deploy/web", timeout = "1m"), "timed out")
    message = assert.fails(lambda: rollout_status("deploy/web"), "exceeded its progress deadline")
    assert.matches(message, r"\nreplicaset/web-\w+ has 0 of 1 pods ready\npod/web-\S+: ImagePullBackOff: .*nginx:1.91")

def test_history_and_undo():
    web()
    assert.fails(lambda: rollout_undo("deploy/web"), "no rollout history found")
    set_image("deploy/web", {"web": "nginx:1.26"}, record = True)
    annotate("deploy/web", {"kubernetes.io/change-cause": "upgrade"}, overwrite = True)
    assert.eq(str(rollout_history("deploy/web")), "deployment.apps/web \nREVISION  CHANGE-CAUSE\n1         <none>\n2         upgrade")
    assert.matches(str(rollout_history("deploy/web", revision = 1)), "(?s)with revision #1.*nginx:1.25")
    undone = rollout_undo("deploy/web")
    assert.eq((str(undone), undone.spec.template.spec.containers[0].image), ("deployment.apps/web rolled back", "nginx:1.25"))
    assert.eq(images(), {2: "nginx:1.26", 3: "nginx:1.25"})
    assert.contains(str(rollout_undo("deploy/web", 3)), "skipped rollback")
    assert.fails(lambda: rollout_undo("deploy/web", 9), "unable to find specified revision 9")
    assert.fails(lambda: rollout_history("deploy/web", revision = 9), "unable to find the specified revision")

def test_restart_stamps_virtual_time():
    web()
    before = names("pods")
    stamp = rollout_restart("deploy/web").spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]
    assert.eq(stamp, now().format("2006-01-02T15:04:05Z"))
    assert.fails(lambda: rollout_restart("deploy/web"), "within the past second")
    settle()
    assert.eq(set(before) & set(names("pods")), set())

def test_pause():
    web()
    assert.fails(lambda: rollout_resume("deploy/web"), 'deployments.apps "web" is not paused')
    assert.eq(str(rollout_pause("deploy/web")), "deployment.apps/web paused")
    assert.fails(lambda: rollout_pause("deploy/web"), "is already paused")
    assert.fails(lambda: rollout_restart("deploy/web"), "can't restart paused deployment")
    set_image("deploy/web", {"web": "nginx:1.26"})
    assert.fails(lambda: rollout_status("deploy/web"), "deployment/web is paused")
    rollout_resume("deploy/web")
    assert.eq(images(), {1: "nginx:1.25", 2: "nginx:1.26"})

def test_always_catches_a_moment_without_pods():
    web(strategy = {"type": "Recreate"})
    always(lambda: get("deploy/web").status.availableReplicas > 0)
    assert.fails(lambda: [set_image("deploy/web", {"web": "nginx:1.26"}), settle()], "the invariant at testdata/rollout.star:")
    settle()
    assert.true(ready("deploy/web"))

def test_replica_failure_follows_the_template():
    apply(deployment("web", "nginx", replicas = 2))
    settle()
    for name in ["first", "second"]:
        patch("deployment/web", {"spec": {"template": {"spec": {"priorityClassName": name}}}})
        assert.contains(get("deployment/web").status.conditions[-1].message, "no PriorityClass with name " + name)
