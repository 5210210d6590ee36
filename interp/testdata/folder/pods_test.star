def test_a_pod_runs():
    run("web", "nginx")
    assert.eq(wait("pod/web").status.phase, "Running")

def test_the_cluster_is_fresh():
    assert.eq(get("pods"), [])
