//go:build unix

package main

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

func TestServeUntilInterrupted(t *testing.T) {
	serve := starkube(t, "serve", "--speed", "3600")
	stdout, err := serve.StdoutPipe()
	if err == nil {
		err = serve.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	kubeconfig := strings.Trim(strings.TrimPrefix(line, "export KUBECONFIG="), "'\n")
	if info, err := os.Stat(kubeconfig); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("after %q, the kubeconfig is %v (%v)", line, info, err)
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil || !strings.HasPrefix(config.Host, "https://127.0.0.1:") {
		t.Fatalf("the configuration is %v (%v)", config, err)
	}
	config.QPS = -1
	probe := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "probe"}}
	for client, giveUp := kubernetes.NewForConfigOrDie(config), time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		created, err := client.CoreV1().Namespaces().Create(t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err != nil || time.Now().After(giveUp) {
			t.Fatalf("the cluster's clock has not run ahead: %v", err)
		}
		if time.Until(created.CreationTimestamp.Time) > 5*time.Minute {
			break
		}
	}
	if err := errors.Join(serve.Process.Signal(syscall.SIGINT), serve.Wait()); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(kubeconfig); err == nil {
		t.Error("the kubeconfig was left behind")
	}
}

func TestServeExitStatus(t *testing.T) {
	existing := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(existing, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args   []string
		status int
		output string
	}{
		{[]string{"--", "sh", "-c", `grep current-context "$KUBECONFIG"; exit 7`}, 7, "current-context: lab"},
		{[]string{"sh", "-c", "kill -TERM $$"}, 143, ""},
		{[]string{"--", "./absent"}, 127, "absent"},
		{[]string{"--speed", "0"}, 2, "--speed must be above 0"},
		{[]string{"--kubeconfig", existing, "--", "true"}, 1, "never overwrites"},
	} {
		serve := starkube(t, append([]string{"serve"}, c.args...)...)
		if output, _ := serve.CombinedOutput(); serve.ProcessState.ExitCode() != c.status || !strings.Contains(string(output), c.output) {
			t.Errorf("serve %q: %v: %s", c.args, serve.ProcessState, output)
		}
	}
	if text, _ := os.ReadFile(existing); string(text) != "mine" {
		t.Errorf("the existing file now holds %q", text)
	}
}
