package webhook

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const conversionTimeout = 30 * time.Second

// Conversion asks a definition's webhook for objects in another version.
type Conversion struct {
	Webhook *apiextensionsv1.WebhookConversion
	UID     types.UID
	Objects []*unstructured.Unstructured
	To      schema.GroupVersion
}

// Convert returns the converted objects, in their order. If the server is only assumed, the error holds an [Assumed].
func (c *Client) Convert(ctx context.Context, conversion Conversion) ([]*unstructured.Unstructured, error) {
	call := conversion.call()
	if _, err := c.Do(ctx, call); err != nil {
		return nil, err
	}
	subject := fmt.Sprint("conversion webhook for ", conversion.Objects[0].GroupVersionKind())
	if call.Err != nil {
		return nil, fmt.Errorf("%s failed: %w", subject, statusless{call.Err})
	}
	answers, err := conversion.answers(call.Response)
	if err != nil {
		return nil, fmt.Errorf("%s failed: %w", subject, err)
	}
	if len(answers) != len(conversion.Objects) {
		return nil, fmt.Errorf("%s returned %d objects, expected %d", subject, len(answers), len(conversion.Objects))
	}
	converted := make([]*unstructured.Unstructured, len(answers))
	for i, original := range conversion.Objects {
		converted[i] = &unstructured.Unstructured{}
		if err := converted[i].UnmarshalJSON(answers[i].Raw); err != nil {
			return nil, err
		}
		if err := checkType(original, converted[i], conversion.To); err != nil {
			return nil, fmt.Errorf("%s returned invalid object at index %d: %w", subject, i, err)
		}
		if err := checkIdentity(original, converted[i]); err != nil {
			return nil, fmt.Errorf("%s returned invalid object: %w", subject, err)
		}
		if err := keepMetadata(original, converted[i]); err != nil {
			return nil, fmt.Errorf("%s returned invalid metadata: %w", subject, err)
		}
	}
	return converted, nil
}

// statusless hides a webhook's HTTP status, so that its 404 is not taken for that of the object.
type statusless struct{ error }

func (s statusless) As(target any) bool {
	assumed, wanted := target.(**Assumed)
	return wanted && errors.As(s.error, assumed)
}

func (conversion Conversion) call() *Call {
	config := conversion.Webhook.ClientConfig
	call := &Call{Config: registrationv1.WebhookClientConfig{URL: config.URL, CABundle: config.CABundle}, Timeout: conversionTimeout}
	if ref := config.Service; ref != nil {
		call.Config.Service = &registrationv1.ServiceReference{Namespace: ref.Namespace, Name: ref.Name, Path: ref.Path, Port: ref.Port}
	}
	request := apiextensionsv1.ConversionRequest{UID: conversion.UID, DesiredAPIVersion: conversion.To.String()}
	for _, obj := range conversion.Objects {
		request.Objects = append(request.Objects, runtime.RawExtension{Object: obj})
	}
	if PrefersBeta(conversion.Webhook.ConversionReviewVersions) {
		call.Response = &apiextensionsv1beta1.ConversionReview{}
		call.Request = func() runtime.Object {
			return &apiextensionsv1beta1.ConversionReview{
				Request:  new(apiextensionsv1beta1.ConversionRequest(request)),
				Response: &apiextensionsv1beta1.ConversionResponse{},
			}
		}
		return call
	}
	call.Response = &apiextensionsv1.ConversionReview{}
	call.Request = func() runtime.Object {
		return &apiextensionsv1.ConversionReview{Request: &request, Response: &apiextensionsv1.ConversionResponse{}}
	}
	return call
}

// PrefersBeta reports whether v1beta1 is the first of a webhook's versions of reviews that the server knows.
func PrefersBeta(versions []string) bool {
	beta, stable := slices.Index(versions, "v1beta1"), slices.Index(versions, "v1")
	return beta >= 0 && (stable < 0 || beta < stable)
}

func (conversion Conversion) answers(review runtime.Object) ([]runtime.RawExtension, error) {
	var response *apiextensionsv1.ConversionResponse
	switch review := review.(type) {
	case *apiextensionsv1beta1.ConversionReview:
		response = (*apiextensionsv1.ConversionResponse)(review.Response)
	case *apiextensionsv1.ConversionReview:
		response = review.Response
		if want := apiextensionsv1.SchemeGroupVersion.WithKind("ConversionReview"); review.GroupVersionKind() != want {
			return nil, fmt.Errorf("expected webhook response of %v, got %v", want, review.GroupVersionKind())
		}
		if response != nil && response.UID != conversion.UID {
			return nil, fmt.Errorf("expected response.uid=%q, got %q", conversion.UID, response.UID)
		}
	}
	switch {
	case response == nil:
		return nil, errors.New("no response provided")
	case response.Result.Status == metav1.StatusSuccess:
		return response.ConvertedObjects, nil
	case response.Result.Message != "":
		return nil, errors.New(response.Result.Message)
	}
	return nil, fmt.Errorf("response.result.status was '%s', not 'Success'", response.Result.Status)
}

func checkType(original, converted *unstructured.Unstructured, to schema.GroupVersion) error {
	if got := converted.GroupVersionKind().GroupVersion(); got != to {
		return fmt.Errorf("invalid groupVersion (expected %v, received %v)", to, got)
	}
	if converted.GetKind() != original.GetKind() {
		return fmt.Errorf("invalid kind (expected %v, received %v)", original.GetKind(), converted.GetKind())
	}
	return nil
}

func checkIdentity(original, converted *unstructured.Unstructured) error {
	switch {
	case original.GetName() != converted.GetName():
		return fmt.Errorf("must have the same name: %v != %v", original.GetName(), converted.GetName())
	case original.GetNamespace() != converted.GetNamespace():
		return fmt.Errorf("must have the same namespace: %v != %v", original.GetNamespace(), converted.GetNamespace())
	case original.GetUID() != converted.GetUID():
		return fmt.Errorf("must have the same UID: %v != %v", original.GetUID(), converted.GetUID())
	}
	return nil
}

// keepMetadata undoes all changes to the metadata but those to labels and annotations.
func keepMetadata(original, converted *unstructured.Unstructured) error {
	labels, _, labelsErr := unstructured.NestedNullCoercingStringMap(converted.Object, "metadata", "labels")
	annotations, _, err := unstructured.NestedNullCoercingStringMap(converted.Object, "metadata", "annotations")
	if err := errors.Join(labelsErr, err); err != nil {
		return err
	}
	var errs field.ErrorList
	if !maps.Equal(labels, original.GetLabels()) {
		errs = metavalidation.ValidateLabels(labels, field.NewPath("metadata", "labels"))
	}
	if len(errs) == 0 && !maps.Equal(annotations, original.GetAnnotations()) {
		errs = apivalidation.ValidateAnnotations(annotations, field.NewPath("metadata", "annotation"))
	}
	if len(errs) > 0 {
		return errs.ToAggregate()
	}
	converted.Object["metadata"] = runtime.DeepCopyJSONValue(original.Object["metadata"])
	converted.SetLabels(labels)
	converted.SetAnnotations(annotations)
	return nil
}
