package ownership

import (
	"encoding/json"
	"hash/fnv"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

// NewPod returns a pod of the owner's, made from its template and to be named after it.
func NewPod(owner kinds.Object, template *corev1.PodTemplateSpec) *corev1.Pod {
	template = template.DeepCopy()
	pod := &corev1.Pod{
		Spec: template.Spec,
		ObjectMeta: metav1.ObjectMeta{
			Namespace:    owner.GetNamespace(),
			GenerateName: owner.GetName() + "-",
			Labels:       template.Labels,
			Annotations:  template.Annotations,
			Finalizers:   template.Finalizers,
		},
	}
	SetController(pod, owner)
	return pod
}

// TemplateHash names a revision of a template. It looks like a real cluster's hash, but is not the same one.
func TemplateHash(template *corev1.PodTemplateSpec, collisions *int32) string {
	hash := fnv.New32a()
	_ = json.NewEncoder(hash).Encode([]any{template, ptr.Deref(collisions, 0)}) // neither side can fail
	const nineDigits = 1 << 27
	return rand.SafeEncodeString(strconv.FormatUint(uint64(hash.Sum32()|nineDigits), 10))
}
