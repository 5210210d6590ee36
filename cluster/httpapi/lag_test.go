package httpapi_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/httpapi"
	"github.com/starkube/starkube/cluster/internal/core"
)

func TestAnUpdateRightAfterACreationComesBeforeTheControllers(t *testing.T) {
	c, err := cluster.New()
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	core.Of(c).CountWallClockFollower(1) // the clock stands still, so the test does not depend on its speed
	deployments := kubernetes.NewForConfigOrDie(httpapi.Config(c)).AppsV1().Deployments("default")
	labels := map[string]string{"app": "web"}
	web, err := deployments.Create(t.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "nginx"}}},
			},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	web.Spec.Replicas = new(int32(2))
	if _, err := deployments.Update(t.Context(), web, metav1.UpdateOptions{}); err != nil {
		t.Fatal(err)
	}
	if err := c.Settle(t.Context()); err != nil {
		t.Fatal(err)
	}
	if web, _ = deployments.Get(t.Context(), "web", metav1.GetOptions{}); web.Status.ReadyReplicas != 2 {
		t.Errorf("after settling, the status is %+v", web.Status)
	}
}
