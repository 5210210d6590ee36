package kubectl_test

import (
	"fmt"
	"testing"
	"time"
)

func TestTheKubeletFollowsAResize(t *testing.T) {
	l := newLab(t)
	start := func(name, cpu string) {
		l.write("pod.yaml", fmt.Sprintf(`apiVersion: v1
kind: Pod
metadata: {name: %s}
spec:
  nodeSelector: {kubernetes.io/hostname: lab-worker}
  containers:
  - {name: c, image: nginx, resources: {limits: {cpu: %s, memory: 100Mi}}, resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]}`, name, cpu))
		l.expect("apply -f pod.yaml", 0, "created")
		l.expect("wait --for=condition=Ready pod/"+name, 0, "condition met")
	}
	has := func(want string) {
		t.Helper()
		l.sleep(10 * time.Second)
		l.expect(`get pod web -o jsonpath={.status.containerStatuses[0]['resources.limits','restartCount']}/{.status.conditions[?(@.type=="PodResizePending")].reason}.`, 0, want)
	}
	resize := func(name, amount string) {
		l.expect(fmt.Sprintf(`patch pod web --subresource=resize -p {"spec":{"containers":[{"name":"c","resources":{"requests":{%q:%q},"limits":{%[1]q:%[2]q}}}]}}`, name, amount), 0, "patched")
	}
	start("web", "100m")
	resize("cpu", "200m")
	has(`{"cpu":"200m","memory":"100Mi"} 0/.`)
	resize("memory", "200Mi")
	has(`{"cpu":"200m","memory":"200Mi"} 1/.`)

	resize("cpu", "999")
	has(`{"cpu":"200m","memory":"200Mi"} 1/Infeasible.`)
	start("rival", "1") // what cannot be had takes no room

	whole := l.expect("get node lab-worker -o jsonpath={.status.allocatable.cpu}", 0, "")
	resize("cpu", whole)
	has(`{"cpu":"200m","memory":"200Mi"} 1/Deferred.`)
	l.expect("delete pod rival", 0, "deleted")
	has(`{"cpu":"` + whole + `","memory":"200Mi"} 1/.`)
}
