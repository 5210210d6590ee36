// Package describer runs kubectl's own describers on a virtual clock.
//
// They read the wall clock and the local time zone, and neither can be replaced. So the parts of their text that
// depend on those are written again afterwards.
package describer

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/kubectl/pkg/describe"
)

// For returns the describer of a kind. Its ages are as of now, and its times are in UTC.
func For(config *rest.Config, mapping *meta.RESTMapping, now time.Time) (describe.ResourceDescriber, error) {
	d := &describer{now: now, kind: mapping.GroupVersionKind.GroupKind().String()}
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeJSON
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, nil
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return witness{next, &d.seen} })
	var ok bool
	if d.stock, ok = describe.DescriberFor(mapping.GroupVersionKind.GroupKind(), config); !ok {
		if d.stock, ok = describe.GenericDescriberFor(mapping, config); !ok {
			return nil, fmt.Errorf("no description has been implemented for %s", mapping.GroupVersionKind)
		}
	}
	return d, nil
}

type describer struct {
	stock describe.ResourceDescriber
	kind  string
	now   time.Time
	seen  sighting
}

var patterns = sync.OnceValue(func() (p struct{ time, terminating, events, nodePod, limits *regexp.Regexp }) {
	p.time = regexp.MustCompile(`\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d [-+]\d{4}|\d{4}-\d\d-\d\d \d\d:\d\d:\d\d [-+]\d{4} \S+`)
	p.terminating = regexp.MustCompile(`(?m)^(Status: +Terminating \(lasts )[^)]*`)
	p.events = regexp.MustCompile(`(?m)^Events:\n  Type +Reason +Age +From +Message\n`)
	p.nodePod = regexp.MustCompile(`(?m)^(  (\S+) +(\S+) .*%\) +)\S+$`)
	p.limits = regexp.MustCompile(`(?m)(^ ?Container .*\n)+|(^ ?Pod .*\n)+|(^ ?PersistentVolumeClaim .*\n)+`)
	return p
})

func (d *describer) Describe(namespace, name string, settings describe.DescriberSettings) (string, error) {
	d.seen = sighting{}
	text, err := d.stock.Describe(namespace, name, settings)
	if err != nil {
		return "", err
	}
	text = patterns().time.ReplaceAllStringFunc(text, d.inUTC)
	if deleted := d.seen.deletion(); deleted != nil {
		text = patterns().terminating.ReplaceAllString(text, "${1}"+age(deleted.Time, d.now))
	}
	switch d.kind {
	case "Node":
		text = d.agePods(text)
	case "LimitRange", "Namespace": // the rows for one type of limit come in a map's order
		text = patterns().limits.ReplaceAllStringFunc(text, func(rows string) string { return strings.Join(slices.Sorted(strings.Lines(rows)), "") })
	}
	if sections := patterns().events.FindAllStringIndex(text, -1); len(sections) > 0 && len(d.seen.events) > 0 {
		text = text[:sections[len(sections)-1][0]] + d.eventTable()
	}
	return text, nil
}

// inUTC converts a time that the describer formatted. One that it only quoted, from a user's data, stays as it is.
func (d *describer) inUTC(text string) string {
	for _, layout := range []string{time.RFC1123Z, "2006-01-02 15:04:05 -0700 MST"} {
		if t, err := time.Parse(layout, text); err == nil && !d.seen.mentions(text) {
			return t.UTC().Format(layout)
		}
	}
	return text
}

// agePods rewrites the last column of a node's table of pods.
func (d *describer) agePods(text string) string {
	created := d.seen.podCreations()
	return patterns().nodePod.ReplaceAllStringFunc(text, func(row string) string {
		cells := patterns().nodePod.FindStringSubmatch(row)
		if at, ok := created[strings.Join(cells[2:], "/")]; ok {
			return cells[1] + age(at, d.now)
		}
		return row
	})
}
