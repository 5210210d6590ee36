# What must hold of the cluster that before.star left, in whichever format it was saved.
assert.eq(now().minute, 6)
assert.eq(get("site/shop").spec.visits, 9007199254740993)
assert.eq(logs("diary"), "written\n")
assert.eq(logs("crash"), "failing\n")
assert.eq(exec("diary", "cat /data/starts /tmp/note"), "start\nkept\n")
assert.contains(exec("diary", "wget -qO- web"), "Welcome to nginx")
assert.eq(exec("diary", "printenv WEB_SERVICE_PORT"), "80\n")
assert.contains(kubectl("get events"), "Scaled up replica set web-")
assert.matches(kubectl("get node spare"), "NotReady")

restarts = get("pod/crash").status.containerStatuses[0].restartCount
kubectl("rollout undo deploy/web")
sleep("20m")
assert.eq([p.spec.containers[0].image for p in get("pods", selector = "app=web")], ["nginx:1.26"] * 2)
assert.lt(restarts, get("pod/crash").status.containerStatuses[0].restartCount)
assert.eq(get("job/doomed").status.failed, 7)
assert.eq(get("cronjob/tick").status.lastScheduleTime, "2026-01-01T00:20:00Z")
