package apiserver

import (
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/internal/yamlsize"
)

// GetScale returns the scale subresource of an object whose kind has one.
func (s *Server) GetScale(kind *kinds.Kind, key store.Key, reader Options) (*autoscalingv1.Scale, error) {
	obj, err := s.get(reader, kind, key)
	if err != nil {
		return nil, err
	}
	return scaleOf(kind, obj)
}

// UpdateScale sets the number of replicas.
func (s *Server) UpdateScale(kind *kinds.Kind, scale *autoscalingv1.Scale, options Options) (*autoscalingv1.Scale, error) {
	return retry(kind, scale.Name, func() (*autoscalingv1.Scale, error) { return s.updateScale(kind, scale, options) })
}

func (s *Server) updateScale(kind *kinds.Kind, scale *autoscalingv1.Scale, options Options) (*autoscalingv1.Scale, error) {
	obj, err := s.get(options, kind, store.KeyOf(scale))
	if err != nil {
		return nil, err
	}
	options.Subresource = "scale"
	request := options.admissionRequest(kind, obj, obj)
	request.OldBody, _ = scaleOf(kind, obj)
	scale = scale.DeepCopy()
	scale.TypeMeta = metav1.TypeMeta{APIVersion: "autoscaling/v1", Kind: "Scale"}
	request.Body = scale
	if err := s.Admission.Review(request); err != nil {
		return nil, err
	}
	if _, err := s.unchanged(kind, obj); err != nil {
		return nil, err
	}
	errs := apivalidation.ValidateNonnegativeField(int64(scale.Spec.Replicas), field.NewPath("spec", "replicas"))
	if len(errs) > 0 {
		return nil, apierrors.NewInvalid(autoscalingv1.SchemeGroupVersion.WithKind("Scale").GroupKind(), scale.Name, errs)
	}
	obj = clone(obj)
	if scale.ResourceVersion != "" {
		obj.SetResourceVersion(scale.ResourceVersion)
	}
	obj.SetUID(scale.UID)
	if err := kind.Scale.Set(obj, scale.Spec.Replicas); err != nil {
		return nil, err
	}
	options.reviewed = true
	obj, err = s.update(kind, obj, options)
	if err != nil {
		return nil, err
	}
	return scaleOf(kind, obj)
}

// PatchScale is Patch for the scale subresource. An apply patch takes the field as an update would, without conflict.
func (s *Server) PatchScale(
	kind *kinds.Kind, key store.Key, patchType types.PatchType, patch []byte, options Options,
) (*autoscalingv1.Scale, error) {
	return retry(kind, key.Name, func() (*autoscalingv1.Scale, error) {
		return s.patchScale(kind, key, patchType, patch, options)
	})
}

func (s *Server) patchScale(
	kind *kinds.Kind, key store.Key, patchType types.PatchType, patch []byte, options Options,
) (*autoscalingv1.Scale, error) {
	obj, err := s.get(options, kind, key)
	if err == nil {
		_, err = s.unchanged(kind, obj)
	}
	if err != nil {
		return nil, err
	}
	old, _ := scaleOf(kind, obj) // a custom resource that has no replicas yet can be given some
	if patchType == types.ApplyPatchType {
		patchType = types.MergePatchType
		err = yamlsize.Check(patch)
		if err == nil {
			patch, err = yaml.ToJSON(patch)
		}
		if err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
	}
	scaleKind := &kinds.Kind{New: func() kinds.Object { return &autoscalingv1.Scale{} }}
	scale, err := patchObject(scaleKind, old, patchType, patch, options)
	if err != nil {
		return nil, err
	}
	if err := checkName(scale, store.KeyOf(old)); err != nil {
		return nil, err
	}
	return s.updateScale(kind, scale.(*autoscalingv1.Scale), options)
}

// scaleOf returns what it can even with an error.
func scaleOf(kind *kinds.Kind, obj kinds.Object) (*autoscalingv1.Scale, error) {
	desired, current, selector, err := kind.Scale.Get(obj)
	if err != nil && !apierrors.IsInternalError(err) {
		err = apierrors.NewInternalError(err)
	}
	return &autoscalingv1.Scale{
		TypeMeta: metav1.TypeMeta{APIVersion: "autoscaling/v1", Kind: "Scale"},
		ObjectMeta: metav1.ObjectMeta{
			Name: obj.GetName(), Namespace: obj.GetNamespace(), UID: obj.GetUID(),
			ResourceVersion: obj.GetResourceVersion(), CreationTimestamp: obj.GetCreationTimestamp(),
		},
		Spec:   autoscalingv1.ScaleSpec{Replicas: desired},
		Status: autoscalingv1.ScaleStatus{Replicas: current, Selector: selector},
	}, err
}
