package kinds

import (
	"crypto/tls"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

// Secret holds credentials for pods. Its stringData is only a way to write data, and is never stored.
var Secret = define(definition[corev1.Secret]{
	gvk:    corev1.SchemeGroupVersion.WithKind("Secret"),
	plural: "secrets",
	defaults: func(secret *corev1.Secret) {
		check.Fill(&secret.Type, corev1.SecretTypeOpaque)
		if secret.Data == nil && len(secret.StringData) > 0 {
			secret.Data = map[string][]byte{}
		}
		for key, text := range secret.StringData {
			secret.Data[key] = []byte(text)
		}
		secret.StringData = nil
	},
	validate: func(root check.At, secret *corev1.Secret) {
		size := 0
		for _, key := range check.Keys(secret.Data) {
			root.In("data").Key(key).DataKey(key)
			size += len(secret.Data[key])
		}
		if size > corev1.MaxSecretSize {
			root.In("data").TooLong(corev1.MaxSecretSize)
		}
		checkSecretType(root, secret)
	},
	changeFirst: true,
	validateChange: func(root check.At, secret, old *corev1.Secret) {
		root.In("type").Immutable(secret.Type, old.Type)
		checkFrozen(root, secret.Immutable, old.Immutable, secret.Data, old.Data)
	},
	warnings: func(secret, _ *corev1.Secret) []string {
		if secret.Type == corev1.SecretTypeTLS {
			if _, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]); err != nil {
				return []string{err.Error()}
			}
		}
		return nil
	},
	columns: "Name, Type, Data, Age",
	cells: func(secret *corev1.Secret, now time.Time) []any {
		return []any{secret.Name, string(secret.Type), int64(len(secret.Data)), age(secret, now)}
	},
	fields: func(secret *corev1.Secret) fields.Set { return fields.Set{"type": string(secret.Type)} },
})

// checkSecretType requires the entries that a secret's type promises.
func checkSecretType(root check.At, secret *corev1.Secret) {
	has := func(key string) bool { _, ok := secret.Data[key]; return ok }
	require := func(key string) bool {
		if !has(key) {
			root.In("data").Key(key).Required("")
		}
		return has(key)
	}
	requireJSON := func(key string) {
		if !require(key) {
			return
		}
		if err := json.Unmarshal(secret.Data[key], &map[string]any{}); err != nil {
			root.In("data").Key(key).Invalid("<secret contents redacted>", err.Error())
		}
	}
	switch secret.Type {
	case corev1.SecretTypeServiceAccountToken:
		root.In("metadata", "annotations").Key(corev1.ServiceAccountNameKey).Present(secret.Annotations[corev1.ServiceAccountNameKey])
	case corev1.SecretTypeDockercfg:
		requireJSON(corev1.DockerConfigKey)
	case corev1.SecretTypeDockerConfigJson:
		requireJSON(corev1.DockerConfigJsonKey)
	case corev1.SecretTypeBasicAuth:
		if !has(corev1.BasicAuthUsernameKey) && !has(corev1.BasicAuthPasswordKey) {
			require(corev1.BasicAuthUsernameKey)
			require(corev1.BasicAuthPasswordKey)
		}
	case corev1.SecretTypeSSHAuth:
		root.In("data").Key(corev1.SSHAuthPrivateKey).Present(string(secret.Data[corev1.SSHAuthPrivateKey]))
	case corev1.SecretTypeTLS:
		require(corev1.TLSCertKey)
		require(corev1.TLSPrivateKeyKey)
	}
}
