package access

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/cluster/internal/sim/dice"
)

// Issuer signs the cluster's tokens, and is the audience that the API server answers to.
const Issuer = "https://kubernetes.default.svc.cluster.local"

var errInvalidToken = errors.New("invalid bearer token")

// Tokens issues and checks the JSON Web Tokens of service accounts.
//
// They are signed with a key that derives from the seed, so that runs repeat. Anyone can work that key out, and so a
// cluster that is served on a socket also gets a secret one.
type Tokens struct {
	store  *store.Store
	clock  *clock.Clock
	dice   *dice.Dice
	secret string
}

// NewTokens returns the issuer of a cluster.
func NewTokens(s *store.Store, c *clock.Clock, d *dice.Dice) *Tokens {
	return &Tokens{store: s, clock: c, dice: d}
}

type claims struct {
	Audiences []string `json:"aud"`
	Expiry    int64    `json:"exp,omitempty"`
	Issued    int64    `json:"iat"`
	Issuer    string   `json:"iss"`
	ID        string   `json:"jti"`
	Holder    struct {
		Namespace string     `json:"namespace"`
		Node      *reference `json:"node,omitempty"`
		Pod       *reference `json:"pod,omitempty"`
		Secret    *reference `json:"secret,omitempty"`
		Account   *reference `json:"serviceaccount"`
	} `json:"kubernetes.io"`
	NotBefore int64  `json:"nbf"`
	Subject   string `json:"sub"`
}

type reference struct {
	Name string    `json:"name"`
	UID  types.UID `json:"uid"`
}

// UseSecretKey signs every later token with a random key, which is never saved.
func (t *Tokens) UseSecretKey() { t.secret = cmp.Or(t.secret, rand.Text()) }

func (t *Tokens) seedKey() string { return t.dice.Fixed("service account key").Digest() }

// Issue returns a token that holds while the account does, and the pod, secret or node that it is bound to, if any.
// With the zero time it never expires. Without audiences it is for the API server.
func (t *Tokens) Issue(account *corev1.ServiceAccount, bound kinds.Object, audiences []string, expiry time.Time) string {
	now := t.clock.Now().Unix()
	c := claims{Audiences: audiences, Issued: now, NotBefore: now, Issuer: Issuer, Subject: serviceaccount.MakeUsername(account.Namespace, account.Name)}
	if len(audiences) == 0 {
		c.Audiences = []string{Issuer}
	}
	if !expiry.IsZero() {
		c.Expiry = expiry.Unix()
	}
	c.Holder.Namespace, c.Holder.Account = account.Namespace, &reference{account.Name, account.UID}
	switch bound := bound.(type) {
	case *corev1.Pod:
		c.Holder.Pod = &reference{bound.Name, bound.UID}
	case *corev1.Secret:
		c.Holder.Secret = &reference{bound.Name, bound.UID}
	case *corev1.Node:
		c.Holder.Node = &reference{bound.Name, bound.UID}
	}
	unnamed, _ := json.Marshal(c) // claims are plain data
	c.ID = string(t.dice.Fixed(string(unnamed)).UID())
	payload, _ := json.Marshal(c)
	return sign(encode([]byte(`{"alg":"HS256","typ":"JWT"}`))+"."+encode(payload), cmp.Or(t.secret, t.seedKey()))
}

// ForPod returns the token that the kubelet mounts. A real one is renewed for as long as the pod lives, so this one
// lasts a year, as real ones for the API server do.
func (t *Tokens) ForPod(pod *corev1.Pod, projection *corev1.ServiceAccountTokenProjection) string {
	account, ok := t.store.Table(kinds.ServiceAccount.Resource()).Get(store.Key{Namespace: pod.Namespace, Name: pod.Spec.ServiceAccountName})
	if !ok {
		return ""
	}
	return t.Issue(account.(*corev1.ServiceAccount), pod, []string{cmp.Or(projection.Audience, Issuer)}, t.clock.Now().AddDate(1, 0, 0))
}

func encode(data []byte) string { return base64.RawURLEncoding.EncodeToString(data) }

func sign(text, key string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return text + "." + encode(mac.Sum(nil))
}

// Check returns whose token this is, and which of the audiences it is for. A token that came over a socket must have
// been signed with the secret key.
func (t *Tokens) Check(token string, overSocket bool, audiences ...string) (user.Info, []string, error) {
	c, ok := t.verify(token, overSocket)
	if !ok {
		return nil, nil, errInvalidToken
	}
	shared := slices.DeleteFunc(slices.Clone(audiences), func(audience string) bool { return !slices.Contains(c.Audiences, audience) })
	holder := &c.Holder
	var fault string
	switch {
	case len(shared) == 0:
		fault = fmt.Sprintf("token audiences %q is invalid for the target audiences %q", c.Audiences, audiences)
	case c.Expiry != 0 && t.clock.Now().Unix() > c.Expiry:
		fault = "service account token has expired"
	case t.isGone(kinds.ServiceAccount, holder.Namespace, holder.Account), t.isGone(kinds.Pod, holder.Namespace, holder.Pod),
		t.isGone(kinds.Secret, holder.Namespace, holder.Secret), t.isGone(kinds.Node, "", holder.Node):
		fault = "service account token has been invalidated"
	}
	if fault != "" {
		return nil, nil, fmt.Errorf("[%w, %s]", errInvalidToken, fault)
	}
	info := serviceaccount.ServiceAccountInfo{Namespace: holder.Namespace, Name: holder.Account.Name, UID: string(holder.Account.UID)}
	if c.Expiry != 0 {
		info.CredentialID = "JTI=" + c.ID
	}
	if holder.Pod != nil {
		info.PodName, info.PodUID = holder.Pod.Name, string(holder.Pod.UID)
	}
	u := info.UserInfo().(*user.DefaultInfo)
	u.Groups = append(u.Groups, user.AllAuthenticated)
	return u, shared, nil
}

func (t *Tokens) verify(token string, overSocket bool) (c claims, ok bool) {
	parts := strings.Split(token, ".")
	signedWith := func(key string) bool {
		return len(parts) == 3 && key != "" && hmac.Equal([]byte(sign(parts[0]+"."+parts[1], key)), []byte(token))
	}
	if !signedWith(t.secret) && (overSocket || !signedWith(t.seedKey())) {
		return c, false
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	return c, err == nil && json.Unmarshal(payload, &c) == nil && c.Holder.Account != nil
}

func (t *Tokens) isGone(kind *kinds.Kind, namespace string, ref *reference) bool {
	if ref == nil {
		return false
	}
	obj, ok := t.store.Table(kind.Resource()).Get(store.Key{Namespace: namespace, Name: ref.Name})
	return !ok || obj.GetUID() != ref.UID
}
