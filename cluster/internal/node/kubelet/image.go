package kubelet

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/guest/images"
)

// imagePull is the progress of pulling the image for a container's next instance.
type imagePull struct {
	Image string
	// Ends is when the attempt that is under way will.
	Ends time.Time `json:",omitzero"`
	Done bool      `json:",omitempty"`

	Failures int       `json:",omitempty"`
	FailedAt time.Time `json:",omitzero"`
	Error    string    `json:",omitempty"`
}

type pullResult struct {
	image    string
	duration time.Duration
	size     int64
}

// ensureImage pulls the container's image if its imagePullPolicy calls for that, and returns it once it is on the node.
func (s *podSync) ensureImage(c container) (model *images.Model, ok bool) {
	if c.Pull.Image != c.Image {
		c.Pull = imagePull{Image: c.Image}
	}
	ref, err := s.Images.Parse(c.Image)
	if err != nil {
		message := fmt.Sprintf("Failed to apply default image tag %q: couldn't parse image name %q: %v", c.Image, c.Image, err)
		s.failImageCheck(c, "InspectFailed", "InvalidImageName", message)
		return model, false
	}
	present := s.machine.Pulled[ref.Full]
	switch {
	case c.Pull.Done:
		// An earlier sync got the image, and then could not create the container.
	case present && c.ImagePullPolicy != corev1.PullAlways && c.Pull.Ends.IsZero():
		s.recordEvent(c, corev1.EventTypeNormal, "Pulled", s.messagesOf(c).present)
	case c.ImagePullPolicy == corev1.PullNever && (!s.Images.IsDeclared(ref) || s.Images.Unpublished[ref.Full]):
		s.failImageCheck(c, "ErrImageNeverPull", "ErrImageNeverPull",
			fmt.Sprintf("Container image %q is not present with pull policy of Never", c.Image))
		return model, false
	case c.ImagePullPolicy != corev1.PullNever && !s.pullImage(c, ref):
		return model, false
	}
	c.Pull.Done = true
	return s.Images.Model(ref), true
}

// MarkPresent puts an image on some nodes, or with none on all, and has the pods there that wait for one look again.
func (k *Kubelets) MarkPresent(ref images.Reference, nodes []string) error {
	for _, node := range nodes {
		if k.Machines[node] == nil {
			return fmt.Errorf("unknown node: %q", node)
		}
	}
	for _, node := range slices.Sorted(maps.Keys(k.Machines)) {
		if len(nodes) == 0 || slices.Contains(nodes, node) {
			k.Machines[node].Pulled[ref.Full] = true
			k.enqueue(k.env.PodsOn(node))
		}
	}
	return nil
}

// checkPullSecrets only warns, since no simulated registry asks for credentials.
func (s *podSync) checkPullSecrets() {
	var missing []string
	for _, ref := range s.pod.Spec.ImagePullSecrets {
		if _, exists := s.secrets.Named(s.pod.Namespace, ref.Name); !exists && ref.Name != "" {
			missing = append(missing, ref.Name)
		}
	}
	if len(missing) > 0 {
		s.events.Warning(s.pod, "FailedToRetrieveImagePullSecret",
			fmt.Sprintf("Unable to retrieve some image pull secrets (%s); attempting to pull the image may not succeed.",
				strings.Join(missing, ", ")))
	}
}

func (s *podSync) failImageCheck(c container, eventReason, reason, message string) {
	if c.Waiting == nil || c.Waiting.Message != message {
		s.recordEvent(c, corev1.EventTypeWarning, eventReason, message)
	}
	s.setWaiting(c, reason, message)
}

// pullImage starts a pull or checks on the one under way, and reports whether it has succeeded.
func (s *podSync) pullImage(c container, ref images.Reference) (done bool) {
	duration := s.jitter(3, 8, "pull", c.Name)
	if c.Pull.Ends.IsZero() {
		if c.Pull.Failures > 0 && !s.awaitPullBackoff(c) {
			return false
		}
		s.recordEvent(c, corev1.EventTypeNormal, "Pulling", s.messagesOf(c).pulling)
		c.Pull.Ends = s.now.Add(duration)
	}
	if !s.reached(c.Pull.Ends, c.isStarting()) {
		return false
	}
	model, err := s.Images.Pull(ref)
	if err != nil {
		c.Pull = imagePull{Image: c.Image, Failures: c.Pull.Failures + 1, FailedAt: s.now, Error: err.Error()}
		s.recordEvent(c, corev1.EventTypeWarning, "Failed", fmt.Sprintf("Failed to pull image %q: %v", c.Image, err))
		s.setWaiting(c, "ErrImagePull", err.Error())
		return s.awaitPullBackoff(c)
	}
	s.machine.Pulled[ref.Full] = true
	message := s.pulledMessages.Get(pullResult{image: c.Image, duration: duration, size: model.Size}, func() string {
		return fmt.Sprintf("Successfully pulled image %q in %v (%[2]v including waiting). Image size: %d bytes.",
			c.Image, duration, model.Size)
	})
	s.recordEvent(c, corev1.EventTypeNormal, "Pulled", message)
	return true
}

// awaitPullBackoff reports whether a failed pull may be tried again. Until then, ErrImagePull turns into
// ImagePullBackOff.
func (s *podSync) awaitPullBackoff(c container) bool {
	if !s.reached(c.Pull.FailedAt.Add(syncDelay), c.Pull.Failures == 1) {
		return false
	}
	if s.reached(c.Pull.FailedAt.Add(control.Backoff(initialBackoff, maxBackoff, c.Pull.Failures-1)), idle) {
		return true
	}
	message := fmt.Sprintf("Back-off pulling image %q", c.Image)
	if c.Waiting.Reason != "ImagePullBackOff" {
		s.recordEvent(c, corev1.EventTypeNormal, "BackOff", message)
	}
	s.setWaiting(c, "ImagePullBackOff", message+": ErrImagePull: "+c.Pull.Error)
	return false
}
