package kinds

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// ServiceAccount is the identity of pods.
var ServiceAccount = define(definition[corev1.ServiceAccount]{
	gvk:        corev1.SchemeGroupVersion.WithKind("ServiceAccount"),
	plural:     "serviceaccounts",
	shortNames: []string{"sa"},
	prepare: func(account, _ *corev1.ServiceAccount) {
		for i, secret := range account.Secrets {
			account.Secrets[i] = corev1.ObjectReference{Name: secret.Name}
		}
	},
	warnings: func(account, old *corev1.ServiceAccount) []string {
		const enforce = "kubernetes.io/enforce-mountable-secrets"
		if _, set := account.Annotations[enforce]; !set || old != nil && old.Annotations[enforce] != "" {
			return nil
		}
		return []string{"metadata.annotations[" + enforce + "]: deprecated in v1.32+; prefer separate namespaces to isolate access to mounted secrets"}
	},
	columns: "Name, Secrets, Age",
	cells: func(account *corev1.ServiceAccount, now time.Time) []any {
		return []any{account.Name, int64(len(account.Secrets)), age(account, now)}
	},
})
