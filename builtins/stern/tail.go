package stern

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// line is what a template sees.
type line struct {
	Message       string            `json:"message"`
	NodeName      string            `json:"nodeName"`
	Namespace     string            `json:"namespace"`
	PodName       string            `json:"podName"`
	ContainerName string            `json:"containerName"`
	Labels        map[string]string `json:"labels"`
	Annotations   map[string]string `json:"annotations"`
}

// tail is how far one run of a container has been shown.
type tail struct {
	line
	// last is the time of the latest line, and atLast counts the lines of that very time.
	last   time.Time
	atLast int
	ended  bool
}

// catchUp prints what has been logged since the last call, a container at a time.
func (r *run) catchUp(s *search) error {
	pods, err := s.pods(r.ctx)
	if err != nil {
		return err
	}
	gone := maps.Clone(r.tails)
	for _, pod := range pods {
		statuses := slices.Concat(pod.Status.ContainerStatuses, pod.Status.EphemeralContainerStatuses)
		if r.options.init {
			statuses = slices.Concat(pod.Status.InitContainerStatuses, statuses)
		}
		for _, status := range statuses {
			if status.ContainerID == "" || !r.options.containers.admits(status.Name) {
				continue
			}
			delete(gone, status.ContainerID)
			if err := r.showContainer(s, &pod, status); err != nil {
				return err
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(gone)) {
		r.end(gone[id])
		delete(r.tails, id)
	}
	return nil
}

func (r *run) showContainer(s *search, pod *corev1.Pod, status corev1.ContainerStatus) error {
	t, known := r.tails[status.ContainerID]
	if !known {
		t = &tail{
			line: line{NodeName: pod.Spec.NodeName, Namespace: pod.Namespace, PodName: pod.Name, ContainerName: status.Name, Labels: pod.Labels, Annotations: pod.Annotations},
			last: r.cluster.Now().Add(-r.options.since),
		}
		r.tails[status.ContainerID] = t
		r.announce('+', t)
	}
	if t.ended {
		return nil
	}
	request := &corev1.PodLogOptions{Container: status.Name, Timestamps: true, SinceTime: &metav1.Time{Time: t.last}}
	text, err := s.clients.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, request).Do(r.ctx).Raw()
	if apierrors.IsForbidden(err) {
		return err
	} else if err != nil { // such as from a node that is down
		fmt.Fprintf(r.Stderr, "failed to tail: %v\n", err)
	}
	fresh := t.advance(string(text))
	if limit := r.options.tail; !known && limit >= 0 && limit < int64(len(fresh)) {
		fresh = fresh[len(fresh)-int(limit):]
	}
	for _, entry := range fresh {
		if err := r.print(t.line, entry); err != nil {
			return err
		}
	}
	if err != nil || r.options.noFollow || status.State.Running == nil {
		r.end(t)
	}
	return nil
}

type entry struct {
	time time.Time
	text string
}

// advance returns the lines that it has not seen. The API rounds a request's time down to the second.
func (t *tail) advance(log string) (fresh []entry) {
	skip := t.atLast
	for text := range strings.Lines(log) {
		stamp, text, _ := strings.Cut(strings.TrimRight(text, "\r\n"), " ")
		switch at, _ := time.Parse(time.RFC3339Nano, stamp); {
		case at.Before(t.last):
		case at.Equal(t.last) && skip > 0:
			skip--
		default:
			if at.After(t.last) {
				t.last, t.atLast, skip = at, 0, 0
			}
			t.atLast++
			fresh = append(fresh, entry{at, text})
		}
	}
	return fresh
}

func (r *run) print(from line, entry entry) error {
	if !r.options.lines.admits(entry.text) {
		return nil
	}
	if from.Message = entry.text; r.options.timestamps != "" {
		from.Message = entry.time.Format(timeLayouts[r.options.timestamps]) + " " + entry.text
	}
	var text strings.Builder
	if err := r.options.format.Execute(&text, from); err != nil {
		return err
	}
	_, err := fmt.Fprint(r.Stdout, text.String())
	return err
}

func (r *run) end(t *tail) {
	if !t.ended {
		t.ended = true
		r.announce('-', t)
	}
}

func (r *run) announce(sign rune, t *tail) {
	pod := t.PodName
	if r.options.manyNamespaces() {
		pod = t.Namespace + " " + pod
	}
	if !r.options.onlyLines {
		fmt.Fprintf(r.Stderr, "%c %s › %s\n", sign, pod, t.ContainerName)
	}
}
