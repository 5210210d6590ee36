# The models of images, and the limits of a container.

load("@stdlib//manifests.star", "pod")

def status(name):
    return get("pod/" + name).status.containerStatuses[0]

def test_names_that_cannot_be_pulled():
    for i, name in enumerate(["ngnix", "nginx:1.91", "example.com/app:missing", "nginx:alpnie"]):
        run("p%d" % i, name)
    settle()
    assert.eq([p.status.containerStatuses[0].state.waiting.reason for p in get("pods")], ["ImagePullBackOff"] * 4)
    assert.contains(status("p0").state.waiting.message, "pull access denied")
    assert.contains(status("p1").state.waiting.message, "not found")

def test_back_off_doubles_up_to_five_minutes():
    run("crash", "busybox", ["false"])
    changes = watch("pods")
    sleep("30m")
    delays = []
    for change in changes.events():
        waiting = change.object.status.containerStatuses[0].state.waiting
        if waiting and waiting.reason == "CrashLoopBackOff":
            delays.append(waiting.message.split(" ")[1])
    assert.eq(delays[:7], ["10s", "20s", "40s", "1m20s", "2m40s", "5m0s", "5m0s"])

def test_databases_need_a_password():
    for name, variable in [("mysql", "MYSQL_ROOT_PASSWORD"), ("postgres", "POSTGRES_PASSWORD")]:
        run(name + "-bare", name)
        run(name, name, env = {variable: "x"})
        settle()
        assert.eq((status(name).ready, status(name + "-bare").state.waiting.reason), (True, "CrashLoopBackOff"))
        assert.contains(logs(name + "-bare"), variable)
    assert.contains(exec("postgres", "pg_isready"), "accepting connections")
    assert.eq(exec("mysql", "mysqladmin ping"), "mysqld is alive\n")

def test_other_servers():
    run("redis", "redis:7-alpine")
    run("apache", "httpd:2.4")
    settle()
    assert.eq(exec("redis", "redis-cli ping; redis-cli set n 1; redis-cli incr n"), "PONG\nOK\n2\n")
    run("client", "curlimages/curl", args = ["-s", get("pod/apache").status.podIP], restart = "Never")
    assert.contains(logs(wait("pod/client", "Succeeded")), "It works!")

def test_missing_and_unsimulated_programs_differ():
    run("box", "ubuntu", ["sleep", "infinity"])
    wait("pod/box")
    assert.fails(lambda: exec("box", "curl web"), "curl: not found")
    assert.fails(lambda: exec("box", "dpkg -l"), "starkube does not simulate it")
    assert.fails(lambda: exec("box", "sort --debug"), "starkube does not simulate it")

def test_an_assumed_image_serves_its_ports():
    run("app", "example.com/app", ["python", "app.py"], port = 5000)
    assert.eq(str(curl("localhost:5000", wait("pod/app"))), "app\n")
    assert.contains(logs("app"), "python is not simulated")
    assert.fails(lambda: curl("localhost:5001", "app"), "refused")

def test_only_a_known_image_refuses_bash_in_sh():
    script = ["sh", "-c", "a=(one two); echo ${a[1]}"]
    run("assumed", "example.com/app", script, restart = "Never")
    run("known", "debian", script, restart = "Never")
    wait("pod/assumed", "Succeeded")
    wait("pod/known", "Failed")
    assert.contains(logs("assumed"), "two")
    assert.contains(logs("known"), 'sh: 1: Syntax error: "(" unexpected')

def test_a_slow_start_meets_its_probes():
    image("slow", startup_time = "50s")
    for name, probes in [("killed", ["livenessProbe"]), ("waited", ["livenessProbe", "startupProbe"])]:
        manifest = pod(name, "slow")
        for probe in probes:
            manifest["spec"]["containers"][0][probe] = {"grpc": {"port": 9000}, "failureThreshold": 3 if probe == "livenessProbe" else 10}
        apply(manifest)
    sleep("2m")
    assert.true(status("killed").restartCount > 0)
    assert.eq((status("waited").restartCount, status("waited").ready), (0, True))

def test_out_of_memory():
    image("hungry", memory = "200Mi")
    for name, image_name, command in [("declared", "hungry", None), ("stress", "polinux/stress", ["stress", "--vm", "1", "--vm-bytes", "150M"])]:
        apply(pod(name, image_name, command = command, limits = {"memory": "100Mi"}, restart = "Never"))
        apply(pod(name + "-roomy", image_name, command = command, limits = {"memory": "300Mi"}))
        settle()
        assert.matches(status(name), {"state": {"terminated": {"reason": "OOMKilled", "exitCode": 137}}})
        assert.true(status(name + "-roomy").ready)

def test_a_program_that_holds_endless_input_runs_out_of_memory():
    apply(pod("greedy", "busybox", command = ["tail", "/dev/zero"], limits = {"memory": "10Mi"}, restart = "Never"))
    wait("pod/greedy", "Failed")
    assert.eq(status("greedy").state.terminated.reason, "OOMKilled")

def test_a_parked_probe_still_shows_in_the_log_and_notices_a_change():
    manifest = pod("web", "nginx")
    manifest["spec"]["containers"][0]["readinessProbe"] = {"httpGet": {"port": 80}}
    wait(apply(manifest))
    sleep("1h")
    lines = [line for line in logs("web").splitlines() if "kube-probe" in line]
    assert.eq((len(lines), len(set(lines))), (361, 361))
    exec("web", "rm /usr/share/nginx/html/index.html")
    sleep(19)
    assert.true(status("web").ready)
    sleep(12)
    assert.true(not status("web").ready)

def test_no_loop_stalls_the_cluster():
    loops = ["while :; do :; done", "yes", "f() { f | f & }; f; sleep 9999", "cat /dev/zero >/tmp/big; sleep 9999", "awk 'BEGIN {for (;;);}'"]
    for i, loop in enumerate(loops):
        run("p%d" % i, "busybox", ["sh", "-c", loop])
    sleep("1h")
    assert.true(len(logs("p1")) <= 1024 * 1024)
    assert.contains(logs("p3"), "No space left on device")
    assert.true(status("p0").ready and status("p4").ready)
