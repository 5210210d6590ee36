package core

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/apiserver"
	"github.com/starkube/starkube/cluster/internal/kinds"
)

// bootstrap creates what a new cluster comes with.
func (p *Parts) bootstrap(Config) error {
	for _, name := range []string{metav1.NamespaceDefault, corev1.NamespaceNodeLease, metav1.NamespacePublic, metav1.NamespaceSystem} {
		if _, err := p.API.Create(kinds.Namespace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, apiserver.Options{}); err != nil {
			return err
		}
	}
	return nil
}
