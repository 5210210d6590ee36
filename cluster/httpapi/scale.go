package httpapi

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

func (r *request) getScale() (*http.Response, error) {
	return r.replyScale(func(api *apiserver.Server) (*autoscalingv1.Scale, error) { return api.GetScale(r.kind, r.key) })
}

func (r *request) updateScale() (*http.Response, error) {
	var scale autoscalingv1.Scale
	options, err := r.writeOptions("UpdateOptions")
	if err := cmp.Or(err, r.readInto(&scale), r.checkIdentity(&scale)); err != nil {
		return nil, err
	}
	return r.replyScale(func(api *apiserver.Server) (*autoscalingv1.Scale, error) {
		return api.UpdateScale(r.kind, &scale, options)
	})
}

func (r *request) patchScale() (*http.Response, error) {
	patch, options, err := r.readPatch(!isCustom(r.kind))
	if err != nil {
		return nil, err
	}
	return r.replyScale(func(api *apiserver.Server) (*autoscalingv1.Scale, error) {
		return api.PatchScale(r.kind, r.key, types.PatchType(r.contentType()), patch, options)
	})
}

func (r *request) replyScale(verb func(*apiserver.Server) (*autoscalingv1.Scale, error)) (*http.Response, error) {
	scale, err := core.Get(r.cluster, func(p *core.Parts) (*autoscalingv1.Scale, error) { return verb(p.API) })
	if err != nil {
		return nil, err
	}
	if r.format.As != "Table" {
		return r.reply(http.StatusOK, scale)
	}
	table := r.table(nil, metav1.ListMeta{ResourceVersion: scale.ResourceVersion}, r.now())
	table.ColumnDefinitions = []metav1.TableColumnDefinition{
		{Name: "Name", Type: "string", Format: "name"}, {Name: "Desired", Type: "integer"},
		{Name: "Available", Type: "integer"}, {Name: "Age", Type: "string"},
	}
	age := duration.HumanDuration(r.now().Sub(scale.CreationTimestamp.Time))
	table.Rows = []metav1.TableRow{{Cells: []any{scale.Name, scale.Spec.Replicas, scale.Status.Replicas, age}}}
	table.Rows[0].Object.Object = r.partial(scale)
	return r.reply(http.StatusOK, table)
}
