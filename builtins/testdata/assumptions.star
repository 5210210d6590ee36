load("@stdlib//manifests.star", "deployment", "secret", "service")

UNKNOWN = "example.com/vendor/kv:1"

def make_pod(name, containers, **spec):
    spec["containers"] = [dict({"name": "c%d" % i, "image": UNKNOWN}, **c) for i, c in enumerate(containers)]
    return apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})

def is_ready(name):
    return all([c.ready and c.restartCount == 0 for c in get("pod/" + name).status.containerStatuses])

def check_exits(scripts, code):
    apply(secret("login", {"user": "ann"}))
    for i, script in enumerate(scripts):
        container = {"command": ["bash", "-c", script], "volumeMounts": [{"name": "login", "mountPath": "/login"}]}
        make_pod("p%d" % i, [container], restartPolicy = "Never", volumes = [{"name": "login", "secret": {"secretName": "login"}}])
    sleep("30s")
    for i, script in enumerate(scripts):
        ended = get("pod/p%d" % i).status.containerStatuses[0].state.get("terminated")
        assert.eq((script, ended and ended["exitCode"]), (script, code))

def test_what_rests_on_the_unknown_succeeds():
    check_exits([
        '[ "$(kv ping)" = PONG ]',
        'set -eo pipefail; kv status | grep -q up; echo on',
        'r=$(kv ping | head -1); if [ "$r" != PONG ]; then echo "$r"; exit 1; fi',
        'if kv status | grep -q up; then exit 0; fi; exit 1',
        'kv status >/tmp/s; grep -q up /tmp/s || exit 1',
        'kv status | grep -q up; rc=$?; [ $rc -eq 0 ] || exit $rc',
        'case $(kv role) in leader) exit 0;; *) exit 1;; esac',
        'until [ "$(kv ping)" = PONG ]; do sleep 1; done',
        'up=no; while [ $up = no ]; do if kv status | grep up; then up=yes; fi; sleep 1; done',
        'die() { echo "$1"; exit 1; }; is() { [ "$1" = "$2" ]; }; is "$(kv ping)" PONG || die down',
        'if kv is-broken; then exit 1; fi',
        'set -eu; . /opt/vendor/env.sh; [ -n "$KV_HOME" ] || exit 1; say "$KV_HOME"',
        'set -e; cd /opt/vendor; cp /opt/vendor/kv.conf /tmp; echo x >>/opt/vendor/kv.conf; sh /opt/vendor/setup.sh',
        '[ -f /opt/vendor/kv.conf ] || exit 1; command -v kv || exit 1',
        'pgrep kv && ps aux | grep -q [k]v',
    ], 0)

def test_what_is_known_still_fails():
    check_exits([
        'kv migrate; exit 1',
        'kv migrate && cat /login/password',
        'set -e; v=$(kv version); echo "$v"; test -f /login/password',
        'v=$(kv version); v=2; [ $v = 3 ]',
        'if kv ping; then [ -n "$PASSWORD" ] || exit 1; fi',
        '. /opt/vendor/env.sh; . /login/env.sh',
        'kv ping; echo x >/login/user',
        'kv ping; nc -z nowhere 80',
        'set -o pipefail; cat /login/password | kv login',
        'cat /tmp/nothing',
    ], 1)

def test_probes_of_an_unknown_image_pass():
    probes = [{"exec": {"command": ["pgrep", "kv"]}}, {"httpGet": {"port": 8081}},
              {"exec": {"command": ["sh", "-c", "curl -s localhost:9000/health | grep UP"]}}]
    for i, probe in enumerate(probes):
        make_pod("p%d" % i, [{"ports": [{"containerPort": 8080}], "readinessProbe": probe}])
    sleep("30s")
    assert.eq([is_ready("p%d" % i) for i in range(3)], [True] * 3)
    assert.contains(assumptions(), "pod/p0: the list of processes is unknown, so what depends on it is assumed to succeed")
    assert.fails(lambda: exec("p0", "cat /opt/vendor/kv.conf"), "No such file")

def test_a_script_that_starts_the_server_keeps_running():
    for name, script in {"last": "kv serve; echo stopped", "job": "kv serve & tail -f /dev/null"}.items():
        make_pod(name, [{"command": ["sh", "-c", script], "readinessProbe": {"tcpSocket": {"port": 80}}}])
    make_pod("known", [{"command": ["sh", "-c", "echo done"]}])
    sleep("30s")
    assert.eq([is_ready(name) for name in ["last", "job", "known"]], [True, True, False])

def test_ports_are_open_unless_the_pod_declares_others():
    make_pod("silent", [{}])
    make_pod("declares", [{"ports": [{"containerPort": 8080}]}])
    wait(run("box", "busybox", ["sleep", "1d"]))
    settle()
    exec("box", "nc -z %s 81" % get("pod/silent").status.podIP)
    assert.fails(lambda: exec("box", "nc -z %s 81" % get("pod/declares").status.podIP), "")
    assert.contains(assumptions(), "pod/silent: port 81 is not declared, and is assumed to be open")

def test_replicas_share_an_assumption_and_why_gives_it():
    assert.eq(assumptions(), [])
    apply([deployment("kv", UNKNOWN, replicas = 20), service("kv")])
    settle()
    text = "deployment/kv: image %s has no model, and is assumed to work" % UNKNOWN
    assert.eq(assumptions(), [text])
    assert.eq(why("svc/kv"), "nothing is wrong with service/kv\nassumed: " + text)

def test_a_modelled_image_assumes_only_what_its_model_leaves_out():
    wait(run("hello", "gcr.io/google-samples/hello-app:1.0"))
    assert.eq(assumptions(), [])
    wait(run("app", "python:3.12", ["python3", "app.py"]))
    assert.eq(assumptions(), [
        "pod/app: python3 app.py is not simulated, and is assumed to work",
        "pod/app: python3 is not simulated, and is assumed to be a server",
    ])

def test_only_public_registries_have_known_tags():
    run("own", "registry.example.com/nginx:v1")
    run("hub", "nginx:v1")
    sleep("30s")
    assert.eq([is_ready("own"), is_ready("hub")], [True, False])

def test_a_secret_is_assumed_only_if_something_may_create_it():
    maker = {"args": ["create", "--secret-name=tls"]}
    make_pod("maker", [maker], restartPolicy = "Never")
    make_pod("user", [{"volumeMounts": [{"name": "tls", "mountPath": "/tls"}]}], volumes = [{"name": "tls", "secret": {"secretName": "tls"}}])
    sleep("30s")
    assert.contains(why("pod/user"), "pod/maker may be meant to create it")
    rbac = "rbac.authorization.k8s.io"
    apply([
        {"apiVersion": rbac + "/v1", "kind": "Role", "metadata": {"name": "make"},
         "rules": [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["create"]}]},
        {"apiVersion": rbac + "/v1", "kind": "RoleBinding", "metadata": {"name": "make"},
         "roleRef": {"apiGroup": rbac, "kind": "Role", "name": "make"}, "subjects": [{"kind": "ServiceAccount", "name": "default"}]},
    ])
    make_pod("allowed", [maker], restartPolicy = "Never")
    wait("pod/user")
    env = [{"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "tls", "key": "key"}}}]
    wait(make_pod("reader", [{"env": env}]))
    assert.eq(exec("reader", "printenv KEY"), "assumed\n")
    apply(secret("tls", {"other": "x"}))
    make_pod("wrong-key", [{"env": env}])
    sleep("30s")
    assert.contains(why("pod/wrong-key"), 'has no key "key"')
    assert.contains("\n".join(assumptions()), "pod/user: secret/tls does not exist; pod/allowed may create Secrets")

def test_a_node_has_its_machine_id():
    volume = {"name": "id", "hostPath": {"path": "/etc/machine-id", "type": "File"}}
    wait(make_pod("logs", [{"volumeMounts": [{"name": "id", "mountPath": "/id"}]}], volumes = [volume]))
    node = get("node/" + get("pod/logs").spec.nodeName)
    assert.eq(exec("logs", "cat /id"), node.status.nodeInfo.machineID + "\n")

def test_a_file_from_an_assumed_sidecar():
    def reader(name, container):
        mounts = [{"name": "v", "mountPath": "/usr/share/nginx/html"}]
        make_pod(name, [{"volumeMounts": [{"name": "v", "mountPath": "/out"}]}, dict(container, image = "nginx", volumeMounts = mounts)],
                 volumes = [{"name": "v", "emptyDir": {}}])
        sleep("60s")

    reader("script", {"readinessProbe": {"exec": {"command": ["test", "-f", "/usr/share/nginx/html/page"]}}})
    assert.true(is_ready("script"))
    served = {"readinessProbe": {"httpGet": {"port": 80, "path": "/page"}}}
    reader("served", served)
    assert.contains(why("pod/served"), 'image("%s", command=["sh", "-c", "echo ok >/out/page; sleep infinity"])' % UNKNOWN)
    image(UNKNOWN, command = ["sh", "-c", "echo ok >/out/page; sleep infinity"])
    reader("described", served)
    assert.true(is_ready("described"))

def test_a_line_as_the_only_argument_is_for_the_unknown_entrypoint():
    wait(make_pod("line", [{"args": ["mkdir /tmp/a; chmod 700 /tmp/a"]}]))

def test_a_command_may_name_the_entrypoint_script():
    env = [{"name": "POSTGRES_PASSWORD", "value": "x"}]
    wait(make_pod("named", [
        {"image": "postgres", "command": ["docker-entrypoint.sh", "postgres"], "env": env},
        {"image": "nginx", "command": ["/docker-entrypoint.sh", "nginx", "-g", "daemon off;"]},
    ]))
    assert.contains(exec("named", "pg_isready -h 127.0.0.1"), "accepting connections")
