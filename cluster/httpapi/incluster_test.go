package httpapi_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster"
)

func TestContainerCallsAPI(t *testing.T) {
	first, err := cluster.New()
	if err != nil {
		t.Fatal(err)
	}
	defer first.Close()
	for _, obj := range []cluster.Object{
		&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "box"}, Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "c", Image: "curlimages/curl", Command: []string{"sleep", "1h"}}},
		}},
		&rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: "edit"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "edit"},
			Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "default", Name: "default"}},
		},
	} {
		if _, err := first.Create(t.Context(), obj, metav1.CreateOptions{}); err != nil {
			t.Fatal(err)
		}
	}
	var saved bytes.Buffer
	if err := errors.Join(first.Settle(t.Context()), first.Save(&saved)); err != nil {
		t.Fatal(err)
	}
	c, err := cluster.Load(&saved)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()

	const prelude = `cd /var/run/secrets/kubernetes.io/serviceaccount; me="Authorization: Bearer $(cat token)"; api=https://kubernetes/api/v1/namespaces/default; `
	for _, test := range []struct{ name, script, want string }{
		{"no token", `curl -sk $api/pods`, `User \"system:anonymous\" cannot list resource \"pods\"`},
		{"impersonation without the right", `curl -sk -H "Impersonate-User: joe" $api/pods`, `cannot impersonate`},
		{"an untrusted server is sent nothing", `curl -s -H "$me" --json '{"metadata":{"name":"a"}}' $api/configmaps; echo $?; curl -sfk -H "$me" $api/configmaps/a; echo $?`, "60\n22\n"},
		{"a write", `curl -s --cacert ca.crt -H "$me" --json '{"metadata":{"name":"a"}}' -w '%{http_code}' $api/configmaps`, "}201"},
		{"a watch", `curl -sk -H "$me" "$api/pods?watch=1"`, "is not simulated"},
		{"a watch by path", `curl -sk -H "$me" https://kubernetes/api/v1/watch/namespaces/default/pods`, "is not simulated"},
		{"a followed log", `curl -sk -H "$me" "$api/pods/box/log?follow=true"`, "is not simulated"},
		{"plain HTTP", `curl -s kubernetes:443`, "HTTP request to an HTTPS server"},
	} {
		var out strings.Builder
		_, err := c.Exec(t.Context(), cluster.Exec{Namespace: "default", Pod: "box", Command: []string{"sh", "-c", prelude + test.script}, Stdout: &out, Stderr: &out})
		if err != nil || !strings.Contains(out.String(), test.want) {
			t.Errorf("%s: got %q and error %v, want it to hold %q", test.name, out.String(), err, test.want)
		}
	}
}
