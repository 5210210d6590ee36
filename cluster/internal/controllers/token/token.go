// Package token is the tokens controller. It fills in the Secrets of type kubernetes.io/service-account-token.
//
// A user creates such a Secret with an annotation that names a ServiceAccount. The controller adds a token that does
// not expire, the namespace and the cluster's CA, and deletes the Secret if the account does not exist. As in today's
// Kubernetes, no Secret is made for an account unasked: pods get their tokens from a projected volume.
package token

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

type controller struct {
	env        *control.Env
	secrets    control.View[*corev1.Secret]
	accounts   control.View[*corev1.ServiceAccount]
	configMaps control.View[*corev1.ConfigMap]
}

// Start runs the controller.
func Start(env *control.Env) {
	c := &controller{
		env:        env,
		secrets:    control.ViewOf[*corev1.Secret](env, kinds.Secret),
		accounts:   control.ViewOf[*corev1.ServiceAccount](env, kinds.ServiceAccount),
		configMaps: control.ViewOf[*corev1.ConfigMap](env, kinds.ConfigMap),
	}
	queue := env.Loop.Register("token-controller", c.reconcile)
	c.secrets.Observe(func(_, secret *corev1.Secret) {
		if secret != nil && secret.Type == corev1.SecretTypeServiceAccountToken {
			queue.Add(store.KeyOf(secret))
		}
	})
	tokensOf := c.secrets.Index(func(secret *corev1.Secret) []string {
		if secret.Type != corev1.SecretTypeServiceAccountToken {
			return nil
		}
		return []string{secret.Namespace + "/" + secret.Annotations[corev1.ServiceAccountNameKey]}
	})
	c.accounts.Observe(func(old, account *corev1.ServiceAccount) {
		if account != nil {
			return
		}
		for _, secret := range tokensOf(store.KeyOf(old).String()) {
			queue.Add(store.KeyOf(secret))
		}
	})
}

// reconcile gives a secret its token, or deletes it if its account does not exist.
func (c *controller) reconcile(key store.Key) (control.Result, error) {
	secret, ok := c.secrets.Get(key)
	if !ok || secret.Type != corev1.SecretTypeServiceAccountToken {
		return control.Result{}, nil
	}
	account, ok := c.accounts.Named(secret.Namespace, secret.Annotations[corev1.ServiceAccountNameKey])
	uid := secret.Annotations[corev1.ServiceAccountUIDKey]
	if !ok || uid != "" && uid != string(account.UID) { // another UID means an earlier account of that name
		return control.Result{}, c.secrets.Delete(secret)
	}
	if len(secret.Data[corev1.ServiceAccountTokenKey]) > 0 {
		return control.Result{}, nil
	}
	_, err := c.secrets.Edit(secret, func(secret *corev1.Secret) {
		secret.Annotations[corev1.ServiceAccountUIDKey] = string(account.UID)
		secret.StringData = map[string]string{
			corev1.ServiceAccountTokenKey:     c.env.API.Tokens.Issue(account, secret, nil, time.Time{}),
			corev1.ServiceAccountNamespaceKey: secret.Namespace,
		}
		if root, ok := c.configMaps.Named(secret.Namespace, "kube-root-ca.crt"); ok {
			secret.StringData[corev1.ServiceAccountRootCAKey] = root.Data[corev1.ServiceAccountRootCAKey]
		}
	})
	return control.Result{}, err
}
