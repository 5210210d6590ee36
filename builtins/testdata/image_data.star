# The data that databases and queues hold, alone and in sets.

def variables(env):
    return [{"name": name, "value": value} for name, value in env.items()]

def stateful(name, source, folder, replicas = 1, env = {}, pod = {}, **container):
    labels = {"app": name}
    apply({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": {"clusterIP": "None", "selector": labels}})
    container.update(name = "c", image = source, env = variables(env), volumeMounts = [{"name": "data", "mountPath": folder}])
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    apply({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": name}, "spec": {
        "serviceName": name,
        "replicas": replicas,
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": dict(pod, containers = [container])},
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
    }})
    sleep("90s")

def sql(pod, text, flags = "-N"):
    return exec(pod, 'MYSQL_PWD=first mysql %s -e "%s" 2>&1; true' % (flags, text))

PETS = "CREATE DATABASE zoo; USE zoo; CREATE TABLE pets (id INT AUTO_INCREMENT, name VARCHAR(9), PRIMARY KEY (id))"

def test_mysql_keeps_its_rows_and_its_first_password():
    stateful("db", "mysql:8", "/var/lib/mysql", env = {"MYSQL_ROOT_PASSWORD": "first"})
    assert.eq(sql("db-0", PETS + "; INSERT INTO pets (name) VALUES ('a;b'), ('Rex')"), "")
    stateful("db", "mysql:8", "/var/lib/mysql", env = {"MYSQL_ROOT_PASSWORD": "second"})
    refusal = "ERROR 1045 (28000): Access denied for user 'root'@'localhost' (using password: YES)"
    assert.contains(sql("db-0", "SELECT 1", "-psecond"), refusal)
    rule = "+----+------+\n"
    assert.eq(sql("db-0", "SELECT * FROM pets", "-t zoo"), rule + "| id | name |\n" + rule + "|  1 | a;b  |\n|  2 | Rex  |\n" + rule)
    assert.eq(sql("db-0", "select count(*) from zoo.pets"), "2\n")
    for text, code in [("USE farm", 1049), ("SHOW TABLES", 1046), ("SELECT * FROM zoo.cats", 1146), ("CREATE DATABASE zoo", 1007)]:
        assert.contains(sql("db-0", text), "ERROR %d" % code)
    assert.eq(exec("db-0", "printf '[client]\\npassword=first\\n' >~/.my.cnf; mysql -Ne 'SELECT 1'"), "1\n")
    assert.contains(sql("db-0", "SELECT 1", "-h nowhere"), "ERROR 2005")
    assert.eq(assumptions(), [])

    # After a change that is not simulated, no stale row is shown.
    assert.contains(sql("db-0", "DELETE FROM zoo.pets"), "does not simulate")
    assert.true("Rex" not in sql("db-0", "SELECT * FROM zoo.pets"))
    assert.eq(len(assumptions()), 2)

def test_a_mysql_replica_follows_and_refuses_writes():
    env = {"MYSQL_ROOT_PASSWORD": "first"}
    stateful("db", "mysql:5.7", "/var/lib/mysql", env = env)
    stateful("copy", "mysql:5.7", "/var/lib/mysql", env = env, args = ["--super-read-only", "--server-id=7"])
    sql("copy-0", "CHANGE MASTER TO MASTER_HOST='db-0.db'; START SLAVE")
    sql("db-0", PETS + "; INSERT INTO pets VALUES (5, 'Rex')")
    assert.eq(sql("copy-0", "SELECT name FROM zoo.pets; SELECT @@server_id"), "Rex\n7\n")
    assert.contains(sql("copy-0", "CREATE DATABASE mine"), "ERROR 1290")

def test_xtrabackup_copies_a_folder():
    serve = "ncat --listen --keep-open 3307 -c 'xtrabackup --backup --stream=xbstream'"
    script = "mkdir -p /var/lib/mysql/mysql; echo $HOSTNAME >/var/lib/mysql/mysql/starkube.json; exec " + serve
    stateful("x", "gcr.io/google-samples/xtrabackup:1.0", "/var/lib/mysql", 2, command = ["bash", "-c", script])
    assert.eq(exec("x-1", "ncat --recv-only x-0.x 3307 | xbstream -x -C /tmp; cat /tmp/mysql/*"), "x-0\n")

def test_wordpress_needs_its_database():
    account = {"USER": "blog", "PASSWORD": "right"}
    stateful("db", "mysql:8", "/var/lib/mysql", env = {"MYSQL_ROOT_PASSWORD": "x", "MYSQL_DATABASE": "wordpress"} | {
        "MYSQL_" + name: value
        for name, value in account.items()
    })
    for i, (change, status) in enumerate([({}, 302), ({"PASSWORD": "wrong"}, 500), ({"HOST": "elsewhere"}, 500), ({"NAME": "other"}, 500)]):
        settings = {"HOST": "db"} | account | change
        run("blog%d" % i, "wordpress:6-apache", env = {"WORDPRESS_DB_" + name: value for name, value in settings.items()})
        sleep("10s")
        assert.eq(exec("blog%d" % i, "curl -so /dev/null -w %{http_code} localhost"), str(status))

def test_zookeeper_needs_a_majority():
    probe = {"exec": {"command": ["sh", "-c", "zookeeper-ready 2181"]}}
    source, command = "registry.k8s.io/kubernetes-zookeeper:1.0-3.4.10", ["sh", "-c", "start-zookeeper --servers=3"]
    stateful("zk", source, "/var/lib/zookeeper", 3, pod = {"securityContext": {"fsGroup": 1000}}, command = command, readinessProbe = probe)
    assert.eq(exec("zk-2", "cat /var/lib/zookeeper/data/myid"), "3\n")
    scale("statefulset/zk", 2)
    sleep("1m")
    assert.contains(exec("zk-0", "zkCli.sh create /colour green"), "Created /colour")
    scale("statefulset/zk", 3)
    exec("zk-0", "pkill java")
    sleep("1m")
    assert.eq(get("pod/zk-0").status.containerStatuses[0].lastState.terminated.reason, "Error")
    assert.contains(exec("zk-2", "zkCli.sh get /colour"), "\ngreen\n")
    scale("statefulset/zk", 1)
    sleep("2m")
    assert.contains(exec("zk-0", "zkCli.sh get /colour 2>&1; true"), "ConnectionLoss")

def test_cassandra_finds_its_ring():
    probe = {"exec": {"command": ["/ready-probe.sh"]}}
    env = {"CASSANDRA_SEEDS": "ring-0.ring"}
    stateful("ring", "gcr.io/google-samples/cassandra:v13", "/cassandra_data", 3, env, readinessProbe = probe)
    assert.eq(exec("ring-1", "nodetool status | grep -c ^UN"), "3\n")
    scale("statefulset/ring", 2)
    sleep("1m")
    assert.eq(exec("ring-0", "nodetool status | grep -o '^[UD]N'"), "UN\nUN\nDN\n")

def test_a_queue_in_rabbitmq():
    stateful("mq", "rabbitmq", "/var/lib/rabbitmq")
    run("tools", "ubuntu", ["sleep", "1d"], env = {"URL": "--url=amqp://guest:guest@mq:5672"})
    sleep("10s")
    exec("tools", "apt-get update && apt-get install -y amqp-tools")
    assert.eq(exec("tools", "amqp-declare-queue $URL -q work -d; for n in 1 2; do amqp-publish $URL -r work -b $n; done"), "work\n")
    assert.eq(exec("tools", "amqp-consume $URL -q work -c 1 false; amqp-consume $URL -q work -c 2 cat"), "21")
    assert.contains(exec("tools", "amqp-publish --url=amqp://guest:no@mq -r work -b 3 2>&1; true"), "ACCESS_REFUSED")
    assert.eq(assumptions(), [])

def test_redis_lists_and_replies_at_a_terminal():
    stateful("r", "redis", "/data")
    for command, reply in [
        ("rpush q b c", "(integer) 2"),
        ("lpush q a", "(integer) 3"),
        ("lrange q 0 -2", '1) "a"\n2) "b"'),
        ("get q", "(error) WRONGTYPE Operation against a key holding the wrong kind of value"),
        ("rpop q", '"c"'),
        ("lrange q 5 9", "(empty array)"),
        ("get other", "(nil)"),
    ]:
        assert.eq(exec("r-0", "redis-cli --no-raw " + command), reply + "\n")
    delete("pod/r-0")
    sleep("20s")
    assert.eq(exec("r-0", "redis-cli lpop q; redis-cli lpop q; redis-cli exists q"), "a\nb\n0\n")

def test_memcached_and_mongo():
    stateful("cache", "memcached:1.6", "/unused", args = ["-m 64"])
    reply = exec("cache-0", "id -u; printf 'set k 0 0 1\\r\\nv\\r\\nget k\\r\\n' | nc localhost 11211")
    assert.eq(reply, "11211\nSTORED\r\nVALUE k 0 1\r\nv\r\nEND\r\n")
    stateful("half", "mongo:8", "/data/db", env = {"MONGO_INITDB_ROOT_USERNAME": "root"})
    assert.contains(logs("half-0"), "both must be specified")
    stateful("docs", "mongo:8", "/data/db", args = ["--port", "27018"])
    ping = "mongosh %s --eval 'db.adminCommand(\"ping\")' 2>/dev/null; echo $?"
    assert.eq([exec("docs-0", ping % flag) for flag in ["--port 27018", ""]], ["{ ok: 1 }\n0\n", "1\n"])

def test_what_a_model_leaves_out_is_assumed():
    run("query", "mongo:8", args = ["mongosh", "--eval", "rs.initiate()"], restart = "Never")
    run("configured", "mongo:8", args = ["--config", "/etc/mongod.conf"], port = 27019)
    sleep("10s")
    assert.eq(get("pod/query").status.phase, "Succeeded")
    exec("configured", "nc -z localhost 27019")
    assert.contains("\n".join(assumptions()), "pod/query: mongosh --eval is not simulated")
