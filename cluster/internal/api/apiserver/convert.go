package apiserver

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/webhook"
)

// A custom resource whose definition has a conversion webhook is first brought to the version that is wanted, which
// may suspend the request. From there on it is read and written like any other. ctx is nil for a controller.

// fromStorage converts a stored object, which may be nil, to the version asked for.
func (s *Server) fromStorage(ctx context.Context, kind *kinds.Kind, obj kinds.Object) (kinds.Object, error) {
	if obj == nil {
		return nil, nil
	}
	if !needsWebhook(kind, obj) {
		return asServed(kind, obj), nil
	}
	converted, err := s.throughWebhook(ctx, kind, []kinds.Object{obj})
	if err != nil {
		return nil, err
	}
	return converted[0], nil
}

// asServed is fromStorage for an object that needs no webhook.
func asServed(kind *kinds.Kind, obj kinds.Object) kinds.Object {
	switch {
	case obj == nil:
		return nil
	case kind.Storage != nil:
		return kind.Storage.Read(obj)
	case kind.Conversion != nil:
		return kind.Conversion.FromStored(obj)
	}
	return obj
}

// toStorage converts an object that has passed validation to what goes into the store.
func (s *Server) toStorage(ctx context.Context, kind *kinds.Kind, obj kinds.Object) (_ kinds.Object, err error) {
	if kind.Storage == nil {
		return obj, nil
	}
	if kept := kind.Storage.Kind(""); needsWebhook(kept, obj) {
		obj, err = s.fromStorage(ctx, kept, obj)
		if err != nil {
			return nil, err
		}
	}
	return kind.Storage.Write(obj), nil
}

// convert changes an object from one served version to another.
func (s *Server) convert(ctx context.Context, obj kinds.Object, from, to *kinds.Kind) (kinds.Object, error) {
	if from == to {
		return obj, nil
	}
	if from.Conversion != nil {
		obj = from.Conversion.ToStored(obj)
	}
	return s.fromStorage(ctx, to, obj)
}

func needsWebhook(kind *kinds.Kind, obj kinds.Object) bool {
	return kind.HasConversionWebhook() && obj != nil && obj.GetObjectKind().GroupVersionKind().Version != kind.Version
}

// ownVersion is the kind with which a controller writes to an object as it found it in the store.
func ownVersion(kind *kinds.Kind, obj kinds.Object) *kinds.Kind {
	if needsWebhook(kind, obj) {
		if own := kind.Storage.Kind(obj.GetObjectKind().GroupVersionKind().Version); own != nil {
			return own
		}
	}
	return kind
}

// throughWebhook is fromStorage for many objects, with at most one call.
func (s *Server) throughWebhook(ctx context.Context, kind *kinds.Kind, objects []kinds.Object) ([]kinds.Object, error) {
	conversion := webhook.Conversion{Webhook: kind.Storage.Webhook, To: kind.GroupVersion()}
	for _, obj := range objects {
		if needsWebhook(kind, obj) {
			own := asServed(ownVersion(kind, obj), obj)
			conversion.Objects = append(conversion.Objects, own.(*unstructured.Unstructured))
		}
	}
	var answers []*unstructured.Unstructured
	if len(conversion.Objects) > 0 {
		var err error
		conversion.UID = s.dice.Roll("conversion review").UID()
		answers, err = s.Webhooks.Convert(ctx, conversion)
		if assumed, ok := errors.AsType[*webhook.Assumed](err); ok {
			answers, err = assumeConversion(assumed, kind, conversion.Objects)
		}
		if err != nil {
			return nil, err
		}
	}
	converted := make([]kinds.Object, len(objects))
	for i, obj := range objects {
		if !needsWebhook(kind, obj) {
			converted[i] = asServed(kind, obj)
			continue
		}
		if _, err := kind.Prune(answers[0]); err != nil {
			return nil, err
		}
		converted[i], answers = answers[0], answers[1:]
	}
	return converted, nil
}

// assumeConversion stands in for an unknown webhook, but only for objects that are valid in the other version as they are.
func assumeConversion(
	assumed *webhook.Assumed, kind *kinds.Kind, objects []*unstructured.Unstructured,
) (converted []*unstructured.Unstructured, _ error) {
	for _, obj := range objects {
		from := obj.GroupVersionKind()
		obj = obj.DeepCopy()
		obj.SetGroupVersionKind(kind.GroupVersionKind)
		if misfit := kind.Storage.Misfit(obj); misfit != "" {
			return nil, fmt.Errorf("starkube cannot convert %s %q from %s to %s (%s), because the conversion webhook's %w; "+
				"use %s, or give the image a handler with image()",
				kind.Singular, obj.GetName(), from.Version, kind.Version, misfit, assumed, from.GroupVersion())
		}
		err := assumed.Record(fmt.Sprintf("the conversion of %s from %s to %s is assumed to change nothing but the apiVersion",
			kind.Resource(), from.Version, kind.Version))
		if err != nil {
			return nil, err
		}
		converted = append(converted, obj)
	}
	return converted, nil
}

// MayBlock reports whether a request that starts now could be suspended.
func (s *Server) MayBlock() bool { return s.Catalog.converted > 0 || s.Admission.HasWebhooks() }
