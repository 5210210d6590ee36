package describer

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// sighting is what the server told a describer. The first body is the object being described.
type sighting struct {
	bodies [][]byte
	pods   [][]byte
	events []corev1.Event
}

// witness notes the responses that pass through it.
type witness struct {
	next http.RoundTripper
	seen *sighting
}

func (w witness) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := w.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	defer response.Body.Close() //nolint:errcheck // it has been read
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	w.seen.bodies = append(w.seen.bodies, body)
	switch path := request.URL.Path; {
	case !request.URL.Query().Has("fieldSelector"):
	case strings.HasSuffix(path, "/pods"):
		w.seen.pods = append(w.seen.pods, body)
	case strings.HasSuffix(path, "/events"):
		var list corev1.EventList
		err = json.Unmarshal(body, &list)
		w.seen.events = append(w.seen.events, list.Items...)
	}
	return response, err
}

func (s *sighting) mentions(text string) bool {
	quoted, _ := json.Marshal(text)
	return slices.ContainsFunc(s.bodies, func(body []byte) bool { return bytes.Contains(body, quoted[1:len(quoted)-1]) })
}

func (s *sighting) deletion() *metav1.Time {
	var described metav1.PartialObjectMetadata
	if len(s.bodies) > 0 {
		_ = json.Unmarshal(s.bodies[0], &described) // the describer has decoded it
	}
	return described.DeletionTimestamp
}

// podCreations is keyed by "namespace/name".
func (s *sighting) podCreations() map[string]time.Time {
	created := map[string]time.Time{}
	for _, body := range s.pods {
		var list metav1.PartialObjectMetadataList
		_ = json.Unmarshal(body, &list) // the describer has decoded it
		for _, pod := range list.Items {
			created[pod.Namespace+"/"+pod.Name] = pod.CreationTimestamp.Time
		}
	}
	return created
}
