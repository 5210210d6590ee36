package restapi

import (
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/core"
)

// serveMetrics answers for the resource metrics API, whose objects are named and selected as their subjects are.
func serveMetrics(c *core.Cluster, r *request, w *responder, resource string) (*http.Response, error) {
	subjects := kinds.Pod
	r.kind = kinds.PodMetrics
	if resource == kinds.NodeMetrics.Plural {
		subjects = kinds.Node
		r.kind = kinds.NodeMetrics
	}
	switch scoped, verb := r.key.Namespace != "", r.verb(); {
	case resource != r.kind.Plural || r.subresource != "" || scoped != r.kind.Namespaced && (scoped || r.key.Name != ""):
		return nil, noSuchPath()
	case verb != "get" && verb != "list":
		return nil, wrongMethod()
	}
	if err := w.negotiate(true); err != nil {
		return nil, err
	}
	_, query, err := listOptions(r)
	if err != nil {
		return nil, err
	}
	query.Kind = subjects
	measured, err := core.Get(c, func(p *core.Parts) (measured []kinds.Object, err error) {
		listed, err := p.API.List(query)
		if err != nil {
			return nil, err
		}
		for _, subject := range listed {
			if metrics, running := p.Meter.Measure(subject); running {
				measured = append(measured, metrics)
			}
		}
		if r.key.Name != "" {
			_, err = p.API.Get(subjects, r.key)
		}
		return measured, err
	})
	switch {
	case err != nil:
		return nil, err
	case r.key.Name == "":
		return w.reply(http.StatusOK, newPresenter(c, r, w.format).list(measured, metav1.ListMeta{}))
	case len(measured) == 0:
		missing := r.kind.GroupVersion().WithResource(r.kind.Singular).GroupResource()
		if r.kind.Namespaced {
			return nil, apierrors.NewNotFound(missing, r.key.String())
		}
		return nil, apierrors.NewNotFound(missing, r.key.Name)
	}
	return w.reply(http.StatusOK, newPresenter(c, r, w.format).object(measured[0]))
}
