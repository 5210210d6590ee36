package stern

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/polymorphichelpers"
	"k8s.io/kubectl/pkg/scheme"
)

// search finds the pods that a command line means.
type search struct {
	clients    kubernetes.Interface
	namespaces []string
	list       metav1.ListOptions
	names      filter
	node       string
}

func newSearch(factory cmdutil.Factory, query string, o *options) (s *search, err error) {
	s = &search{namespaces: o.namespaces, names: o.pods, node: o.node, list: metav1.ListOptions{LabelSelector: o.selector, FieldSelector: o.fieldSelector}}
	if s.clients, err = factory.KubernetesClientSet(); err != nil {
		return nil, err
	}
	if o.allNamespaces || len(o.namespaces) == 0 {
		s.namespaces = []string{metav1.NamespaceAll}
		if !o.allNamespaces {
			s.namespaces[0], _, err = factory.ToRawKubeConfigLoader().Namespace()
		}
	}
	switch {
	case err != nil:
	case !strings.Contains(query, "/"):
		if err = addTo(&s.names.include)(query); err != nil {
			err = fmt.Errorf("failed to compile regular expression from query: %w", err)
		}
	case o.selector != "":
		err = errors.New("--selector and the <resource>/<name> query can not be set at the same time")
	case o.manyNamespaces():
		err = errors.New("the <resource>/<name> query needs a single namespace")
	default:
		err = s.narrowTo(factory, query)
	}
	return s, err
}

// narrowTo looks for the pods of the object kind/name.
func (s *search) narrowTo(factory cmdutil.Factory, target string) error {
	obj, err := factory.NewBuilder().WithScheme(scheme.Scheme, scheme.Scheme.PrioritizedVersionsAllGroups()...).
		NamespaceParam(s.namespaces[0]).ResourceTypeOrNameArgs(false, target).Do().Object()
	if err != nil {
		return err
	}
	if pod, isPod := obj.(*corev1.Pod); isPod {
		return addTo(&s.names.include)("^" + regexp.QuoteMeta(pod.Name) + "$")
	}
	_, selector, err := polymorphichelpers.SelectorsForObject(obj)
	if err == nil {
		s.list.LabelSelector = selector.String()
	}
	return err
}

func (s *search) pods(ctx context.Context) (pods []corev1.Pod, _ error) {
	for _, namespace := range s.namespaces {
		found, err := s.clients.CoreV1().Pods(namespace).List(ctx, s.list)
		if err != nil {
			return nil, err
		}
		pods = append(pods, found.Items...)
	}
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		return !s.names.admits(pod.Name) || s.node != "" && pod.Spec.NodeName != s.node
	}), nil
}
