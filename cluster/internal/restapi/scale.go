package restapi

import (
	"cmp"
	"net/http"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/starkube/starkube/cluster/internal/api/apiserver"
	"github.com/starkube/starkube/cluster/internal/core"
)

func getScale(c *core.Cluster, r *request, w *responder) (*http.Response, error) {
	return replyScale(c, r, w, func(api *apiserver.Server) (*autoscalingv1.Scale, error) {
		return api.GetScale(r.kind, r.key, apiserver.Options{Context: r.Context()})
	})
}

func updateScale(c *core.Cluster, r *request, w *responder) (*http.Response, error) {
	var scale autoscalingv1.Scale
	options, err := writeOptions(r, "UpdateOptions", w.warn)
	if err := cmp.Or(err, r.readInto(&scale), r.checkIdentity(&scale)); err != nil {
		return nil, err
	}
	return replyScale(c, r, w, func(api *apiserver.Server) (*autoscalingv1.Scale, error) {
		return api.UpdateScale(r.kind, &scale, options)
	})
}

func patchScale(c *core.Cluster, r *request, w *responder) (*http.Response, error) {
	patch, options, err := readPatch(r, w.warn)
	if err != nil {
		return nil, err
	}
	return replyScale(c, r, w, func(api *apiserver.Server) (*autoscalingv1.Scale, error) {
		return api.PatchScale(r.kind, r.key, types.PatchType(r.contentType()), patch, options)
	})
}

func replyScale(
	c *core.Cluster, r *request, w *responder, verb func(*apiserver.Server) (*autoscalingv1.Scale, error),
) (*http.Response, error) {
	scale, err := write(c, r, func(p *core.Parts) (*autoscalingv1.Scale, error) { return verb(p.API) })
	if err != nil {
		return nil, err
	}
	if w.format.As != "Table" {
		return w.reply(http.StatusOK, scale)
	}
	present := newPresenter(c, r, w.format)
	now := timeOf(c)
	table := present.table(nil, metav1.ListMeta{ResourceVersion: scale.ResourceVersion}, now)
	table.ColumnDefinitions = []metav1.TableColumnDefinition{
		{Name: "Name", Type: "string", Format: "name"}, {Name: "Desired", Type: "integer"},
		{Name: "Available", Type: "integer"}, {Name: "Age", Type: "string"},
	}
	age := duration.HumanDuration(now.Sub(scale.CreationTimestamp.Time))
	table.Rows = []metav1.TableRow{{Cells: []any{scale.Name, scale.Spec.Replicas, scale.Status.Replicas, age}}}
	table.Rows[0].Object.Object = present.partial(scale)
	return w.reply(http.StatusOK, table)
}
