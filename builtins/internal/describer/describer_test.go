package describer_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/describe"

	"github.com/starkube/starkube/builtins/internal/describer"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/httpapi"
)

func TestAgesAreVirtualAndTimesAreUTC(t *testing.T) {
	defer func(zone *time.Location) { time.Local = zone }(time.Local)
	time.Local = time.FixedZone("JST", 9*60*60)
	c, err := cluster.New()
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	const quoted = "Thu, 01 Jan 2026 12:00:00 +0900"
	start := metav1.NewTime(c.Now())
	held := metav1.ObjectMeta{Name: "held", Finalizers: []string{"example.com/hold"}, Annotations: map[string]string{"due": quoted}}
	uid := create(t, c, &corev1.PersistentVolumeClaim{ObjectMeta: held, Spec: corev1.PersistentVolumeClaimSpec{
		StorageClassName: new(""), AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse("1Gi")}},
	}}).GetUID()
	create(t, c, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: "held.1"}, Type: "Normal", Reason: "Noted", Message: "again", Count: 3,
		InvolvedObject: corev1.ObjectReference{Kind: "PersistentVolumeClaim", Namespace: "default", Name: "held", UID: uid},
		FirstTimestamp: start, LastTimestamp: metav1.NewTime(start.Add(80 * time.Second)),
	})
	create(t, c, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "extra"}})
	create(t, c, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "web"}})
	create(t, c, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: corev1.PodSpec{
		NodeName: "extra", ServiceAccountName: "web", Containers: []corev1.Container{{Name: "web", Image: "nginx"}},
	}})
	claim := corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")
	if err := c.Delete(t.Context(), cluster.Ref{Kind: claim, Namespace: "default", Name: "held"}, metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	for target, patterns := range map[string][]string{
		"PersistentVolumeClaim/held": {`Terminating \(lasts 90s\)`, `Noted +10s \(x3 over 90s\) +again`, regexp.QuoteMeta(quoted)},
		"Node/extra":                 {`CreationTimestamp: +Thu, 01 Jan 2026 00:00:00 \+0000`, `(?m)^  default +web .* 90s$`},
	} {
		kind, name, _ := strings.Cut(target, "/")
		d, err := describer.For(httpapi.Config(c), &meta.RESTMapping{GroupVersionKind: claim.GroupVersion().WithKind(kind)}, start.Add(90*time.Second))
		if err != nil {
			t.Fatal(err)
		}
		text, err := d.Describe("default", name, describe.DescriberSettings{ShowEvents: true})
		if err != nil {
			t.Fatal(err)
		}
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(text) {
				t.Errorf("%s does not match %s:\n%s", target, pattern, text)
			}
		}
	}
}

func create(t *testing.T, c *cluster.Cluster, obj cluster.Object) cluster.Object {
	t.Helper()
	obj, err := c.Create(t.Context(), obj, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return obj
}
