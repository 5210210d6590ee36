package apiserver

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	upstream "k8s.io/apiserver/pkg/admission"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
)

// Connect asks policies and webhooks about a connection to the subresource that the options name. body holds its options.
func (s *Server) Connect(kind *kinds.Kind, key store.Key, body runtime.Object, options Options) error {
	body.GetObjectKind().SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(reflect.TypeOf(body).Elem().Name()))
	return s.reviewBody(upstream.Connect, kind, key, body, options)
}

// ConnectStreams is Connect for exec or, without a command, for attach.
func (s *Server) ConnectStreams(pod store.Key, streams corev1.PodExecOptions, options Options) error {
	if len(streams.Command) > 0 {
		options.Subresource = "exec"
		return s.Connect(kinds.Pod, pod, &streams, options)
	}
	options.Subresource = "attach"
	attach := &corev1.PodAttachOptions{
		Stdin: streams.Stdin, Stdout: streams.Stdout, Stderr: streams.Stderr, TTY: streams.TTY, Container: streams.Container,
	}
	return s.Connect(kinds.Pod, pod, attach, options)
}

// ReviewCreation asks policies and webhooks about something that is posted to the subresource that the options name, such as
// an Eviction. They may change it.
func (s *Server) ReviewCreation(kind *kinds.Kind, key store.Key, body runtime.Object, options Options) error {
	return s.reviewBody(upstream.Create, kind, key, body, options)
}

func (s *Server) reviewBody(operation upstream.Operation, kind *kinds.Kind, key store.Key, body runtime.Object, options Options) error {
	subject := kind.New()
	subject.SetNamespace(key.Namespace)
	subject.SetName(key.Name)
	request := options.admissionRequest(kind, subject, nil)
	request.Operation = operation
	request.Body = body
	return s.Admission.Review(request)
}
