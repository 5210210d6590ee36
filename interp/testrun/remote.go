package testrun

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/starkube/starkube/builtins"
)

const requestTime = 30 * time.Second

// ownNamespace returns the real cluster with a new namespace, and what removes that even after ctx has ended.
func ownNamespace(ctx context.Context, remote builtins.Remote) (_ builtins.Remote, remove func() error, _ error) {
	core, err := typedcorev1.NewForConfig(remote.Config)
	if err != nil {
		return remote, nil, err
	}
	// An interrupted request could leave a namespace whose name nobody knows.
	creating, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTime)
	defer cancel()
	namespace, err := core.Namespaces().Create(creating, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "starkube-test-"}}, metav1.CreateOptions{})
	if err != nil {
		return remote, nil, fmt.Errorf("cannot create the test's namespace: %w", err)
	}
	// Pods are refused until the namespace has its service account. If it never does, the test will say so.
	_ = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, requestTime, true, func(ctx context.Context) (bool, error) {
		_, err := core.ServiceAccounts(namespace.Name).Get(ctx, "default", metav1.GetOptions{})
		return err == nil, nil
	})
	remote.Namespace = namespace.Name
	return remote, func() error {
		removing, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTime)
		defer cancel()
		if err := core.Namespaces().Delete(removing, namespace.Name, metav1.DeleteOptions{}); err != nil {
			return fmt.Errorf("the namespace %s is left behind: %w", namespace.Name, err)
		}
		return nil
	}, nil
}
