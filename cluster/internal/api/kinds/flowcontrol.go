package kinds

import (
	"time"

	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

// The kinds of API priority and fairness are stored, but no request is ever queued.
var (
	FlowSchema = define(definition[flowcontrolv1.FlowSchema]{
		gvk:          flowcontrolv1.SchemeGroupVersion.WithKind("FlowSchema"),
		plural:       "flowschemas",
		clusterScope: true,
		status:       statusAt(func(flow *flowcontrolv1.FlowSchema) *flowcontrolv1.FlowSchemaStatus { return &flow.Status }),
		spec:         func(flow *flowcontrolv1.FlowSchema) any { return &flow.Spec },
		defaults:     func(flow *flowcontrolv1.FlowSchema) { check.Fill(&flow.Spec.MatchingPrecedence, 1000) },
		columns:      "Name, PriorityLevel, MatchingPrecedence, DistinguisherMethod, Age, MissingPL",
		cells: func(flow *flowcontrolv1.FlowSchema, now time.Time) []any {
			spec, missing := &flow.Spec, "?"
			for _, condition := range flow.Status.Conditions {
				if condition.Type == flowcontrolv1.FlowSchemaConditionDangling {
					missing = string(condition.Status)
				}
			}
			method := ptr.Deref(spec.DistinguisherMethod, flowcontrolv1.FlowDistinguisherMethod{Type: none}).Type
			return []any{flow.Name, spec.PriorityLevelConfiguration.Name, int64(spec.MatchingPrecedence), string(method), age(flow, now), missing}
		},
	})
	PriorityLevelConfiguration = define(definition[flowcontrolv1.PriorityLevelConfiguration]{
		gvk:          flowcontrolv1.SchemeGroupVersion.WithKind("PriorityLevelConfiguration"),
		plural:       "prioritylevelconfigurations",
		clusterScope: true,
		status: statusAt(func(l *flowcontrolv1.PriorityLevelConfiguration) *flowcontrolv1.PriorityLevelConfigurationStatus {
			return &l.Status
		}),
		spec: func(level *flowcontrolv1.PriorityLevelConfiguration) any { return &level.Spec },
		defaults: func(level *flowcontrolv1.PriorityLevelConfiguration) {
			limited := level.Spec.Limited
			if limited == nil {
				return
			}
			check.Default(&limited.NominalConcurrencyShares, 30)
			check.Default(&limited.LendablePercent, 0)
			if queuing := limited.LimitResponse.Queuing; queuing != nil {
				check.Fill(&queuing.Queues, 64)
				check.Fill(&queuing.HandSize, 8)
				check.Fill(&queuing.QueueLengthLimit, 50)
			}
		},
		columns: "Name, Type, NominalConcurrencyShares, Queues, HandSize, QueueLengthLimit, Age",
		cells: func(level *flowcontrolv1.PriorityLevelConfiguration, now time.Time) []any {
			var shares, queues, hand, length any = none, none, none, none
			if limited := level.Spec.Limited; limited != nil {
				shares = int64(*limited.NominalConcurrencyShares)
				if q := limited.LimitResponse.Queuing; q != nil {
					queues, hand, length = int64(q.Queues), int64(q.HandSize), int64(q.QueueLengthLimit)
				}
			}
			return []any{level.Name, string(level.Spec.Type), shares, queues, hand, length, age(level, now)}
		},
	})
)
