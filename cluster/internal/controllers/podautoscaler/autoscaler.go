// Package podautoscaler sets the replicas of each HorizontalPodAutoscaler's target by what its pods use.
package podautoscaler

import (
	"errors"
	"fmt"
	"slices"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/apiserver"
	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/node/metrics"
)

type autoscaler = autoscalingv2.HorizontalPodAutoscaler

type controller struct {
	env         *control.Env
	meter       metrics.Meter
	autoscalers control.View[*autoscaler]
	pods        control.View[*corev1.Pod]
	events      events.Source
	queue       *control.Queue
	// memories is keyed by "namespace/name".
	memories map[string]*memory
}

// pass is one look at one autoscaler.
type pass struct {
	*controller
	*memory
	hpa         *autoscaler
	status      autoscalingv2.HorizontalPodAutoscalerStatus
	now         time.Time
	oldProblems []string
	// restless says that the next pass could end differently even if nothing is written or reported until then.
	restless bool
}

// Start runs the controller.
func Start(env *control.Env, meter metrics.Meter) {
	c := &controller{
		env: env, meter: meter, events: env.Events.From("horizontal-pod-autoscaler"), memories: map[string]*memory{},
		autoscalers: control.ViewOf[*autoscaler](env, kinds.HorizontalPodAutoscaler), pods: control.ViewOf[*corev1.Pod](env, kinds.Pod),
	}
	env.Memory["autoscalers"] = &c.memories
	c.queue = env.Loop.Register("horizontal-pod-autoscaler", c.reconcile)
	c.followChanges()
}

// scale brings the target to the size that the metrics call for, and says what it did in the status.
func (p *pass) scale() error {
	kind, scale, err := p.target()
	if err != nil {
		p.Selector = ""
		p.fail(autoscalingv2.AbleToScale, "FailedGetScale", "the HPA controller was unable to get the target's current scale: ", err)
		return nil
	}
	p.Selector = scale.Status.Selector
	p.set(autoscalingv2.AbleToScale, true, "SucceededGetScale", "the HPA controller was able to get the target's current scale")
	current := scale.Spec.Replicas
	p.status.CurrentReplicas, p.status.CurrentMetrics = current, nil
	desired, why, ok := p.decide(scale)
	if !ok {
		return nil
	}
	if desired != current {
		scale.Spec.Replicas = desired
		if _, err := p.env.API.UpdateScale(kind, scale, apiserver.Options{}); err != nil {
			p.events.Warning(p.hpa, "FailedRescale", fmt.Sprintf("New size: %d; reason: %s; error: %v", desired, why, err))
			p.set(autoscalingv2.AbleToScale, false, "FailedUpdateScale", fmt.Sprintf("the HPA controller was unable to update the target scale: %v", err))
			return err
		}
		p.set(autoscalingv2.AbleToScale, true, "SucceededRescale", fmt.Sprintf("the HPA controller was able to update the target scale to %d", desired))
		p.events.Normal(p.hpa, "SuccessfulRescale", fmt.Sprintf("New size: %d; reason: %s", desired, why))
		p.status.LastScaleTime, p.Changes = ptr.To(p.env.Clock.Stamp()), append(p.Changes, record{p.now, desired - current})
	}
	p.status.DesiredReplicas = desired
	return nil
}

func (p *pass) decide(scale *autoscalingv1.Scale) (desired int32, why string, ok bool) {
	current, spec := scale.Spec.Replicas, &p.hpa.Spec
	if p.Recommendations == nil {
		p.Recommendations = []record{{p.now, current}} // so that a new autoscaler does not scale down at once
	}
	switch {
	case current == 0 && *spec.MinReplicas != 0:
		p.set(autoscalingv2.ScalingActive, false, "ScalingDisabled", "scaling is disabled since the replica count of the target is zero")
		return 0, "", true
	case current > spec.MaxReplicas:
		return spec.MaxReplicas, "Current number of replicas above Spec.MaxReplicas", true
	case current < *spec.MinReplicas:
		return *spec.MinReplicas, "Current number of replicas below Spec.MinReplicas", true
	}
	recommended, metric, ok := p.recommend(current)
	if !ok {
		return 0, "", false
	}
	if why = "All metrics below target"; recommended > current {
		why = metric + " above target"
	}
	return p.limit(current, p.stabilize(current, recommended)), why, true
}

func (p *pass) target() (*kinds.Kind, *autoscalingv1.Scale, error) {
	ref := p.hpa.Spec.ScaleTargetRef
	wanted, all := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), p.env.API.Catalog.All()
	i := slices.IndexFunc(all, func(kind *kinds.Kind) bool { return kind.GroupKind() == wanted })
	switch {
	case i < 0:
		return nil, nil, &meta.NoKindMatchError{GroupKind: wanted}
	case all[i].Scale == nil:
		return nil, nil, errors.New("the server could not find the requested resource")
	}
	scale, err := p.env.API.GetScale(all[i], store.Key{Namespace: p.hpa.Namespace, Name: ref.Name})
	return all[i], scale, err
}

// set puts a condition in the status. Its time moves only if it ends the pass with another status than it began.
func (p *pass) set(conditionType autoscalingv2.HorizontalPodAutoscalerConditionType, holds bool, reason, message string) {
	condition := autoscalingv2.HorizontalPodAutoscalerCondition{
		Type: conditionType, Status: corev1.ConditionFalse, Reason: reason, Message: message, LastTransitionTime: p.env.Clock.Stamp(),
	}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	sameType := func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool { return c.Type == conditionType }
	if i := slices.IndexFunc(p.hpa.Status.Conditions, sameType); i >= 0 && p.hpa.Status.Conditions[i].Status == condition.Status {
		condition.LastTransitionTime = p.hpa.Status.Conditions[i].LastTransitionTime
	}
	if i := slices.IndexFunc(p.status.Conditions, sameType); i >= 0 {
		p.status.Conditions[i] = condition
	} else {
		p.status.Conditions = append(p.status.Conditions, condition)
	}
}

func (p *pass) fail(conditionType autoscalingv2.HorizontalPodAutoscalerConditionType, reason, preamble string, err error) {
	p.warn(reason, err)
	p.set(conditionType, false, reason, preamble+err.Error())
}

// warn reports a problem, unless the last pass had it too.
func (p *pass) warn(reason string, err error) {
	problem := reason + ": " + err.Error()
	if !slices.Contains(p.oldProblems, problem) {
		p.events.Warning(p.hpa, reason, err.Error())
	}
	p.Problems = append(p.Problems, problem)
}
