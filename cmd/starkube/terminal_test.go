//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

const ctrlC, ctrlD, upKey = "\x03", "\x04", "\x1b[A"

// person sits at a pseudo-terminal, on a machine whose sudo and vi say that they have run.
type person struct {
	t       *testing.T
	process *exec.Cmd
	pty     *os.File
	arrived chan string
	unseen  string
}

func sitAt(t *testing.T, args ...string) *person {
	t.Helper()
	p := &person{t: t, process: starkube(t, args...), arrived: make(chan string, 1<<16)}
	programs := t.TempDir()
	for _, name := range []string{"sudo", "vi"} {
		if err := os.WriteFile(filepath.Join(programs, name), []byte("#!/bin/sh\necho "+name+" has run\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	p.process.Env = append(p.process.Env, "PATH="+programs, "STARKUBE_HISTORY=", "NO_COLOR=1")
	var err error
	if p.pty, err = pty.StartWithSize(p.process, &pty.Winsize{Rows: 50, Cols: 200}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = p.process.Process.Kill()
		_ = p.process.Wait()
		_ = p.pty.Close()
	})
	go func() {
		defer close(p.arrived)
		for data := make([]byte, 4096); ; {
			n, err := p.pty.Read(data)
			if err != nil {
				return
			}
			p.arrived <- string(data[:n])
		}
	}()
	return p
}

// types sends keys, and waits for each pattern in turn.
func (p *person) types(keys string, patterns ...string) {
	p.t.Helper()
	if _, err := p.pty.WriteString(keys); err != nil {
		p.t.Fatal(err)
	}
	for _, pattern := range patterns {
		wanted, patience := regexp.MustCompile(pattern), time.After(30*time.Second)
		for !wanted.MatchString(p.unseen) {
			select {
			case more, alive := <-p.arrived:
				p.unseen = strings.ReplaceAll(p.unseen+more, "\x1b[?2004l", "")
				if alive {
					continue
				}
			case <-patience:
			}
			p.t.Fatalf("after %q, nothing matches %q in:\n%q", keys, pattern, p.unseen)
		}
		p.unseen = p.unseen[wanted.FindStringIndex(p.unseen)[1]:]
	}
}

func TestAPastedTutorialLeavesTheMachineAlone(t *testing.T) {
	p := sitAt(t)
	p.types("", ">>> ")
	for _, line := range []string{"sudo reboot", "$ sudo reboot", "root@master:~# sudo reboot", "kubectl get nodes | sudo tee x", "env sudo id"} {
		p.types(line+"\r", "not simulated; start the line with !", ">>> ")
	}
	p.types("mkcert shop.example\r", "got identifier", "If that is a program", ">>> ")
	p.types("!sudo reboot\r", "sudo has run", ">>> ")
	p.types("vi pod.yaml\r", "vi has run", ">>> ")
}

func TestRootsPromptIsNotAlwaysAComment(t *testing.T) {
	p := sitAt(t)
	p.types("", ">>> ")
	p.types("# kubectl create configmap a\r", "configmap/a created", ">>> ")
	p.types("\x1b[200~x = 1\r# kubectl delete configmap a\rprint('still', get('cm/a').metadata.name)\r\x1b[201~", "\nstill a", ">>> ")
	p.types("\x1b[200~# cat << EOF | kubectl apply -f-\r> apiVersion: v1\r> kind: ConfigMap\r>\r> metadata:\r>   name: b\r> EOF\r\x1b[201~",
		"configmap/b created")
}

func TestAContainersShellHasAnEditorAndKeepsCtrlC(t *testing.T) {
	const inside = `\[pod/box\] / # `
	p := sitAt(t)
	p.types("", ">>> ")
	p.types("wait(run('box', 'busybox', ['sleep', '1d'])) and None\rkubectl exec -it box -- sh\r", inside)
	p.types("cat /etc/hostn\t\r", "\nbox\r", inside)
	p.types(upKey+"\r", "\nbox\r", inside)
	p.types("sleep 1000 & echo be$((1+1))gun; sleep 2000; echo fin''ished\r", "be2gun")
	p.types(ctrlC, inside)
	p.types("echo $(pgrep sleep | wc -l) sleep\r", "\n2 sleep", inside)
	p.types("echo rea''ding; cat\r", "reading")
	p.types(ctrlD, inside)
	p.types("if true; then\r", `\[pod/box\] > `)
	p.types(ctrlC, inside)
	p.types("exit 3\r", "exit code 3", ">>> ")
	p.types(upKey, "kubectl exec -it box -- sh")
}

func TestTheInteractiveShellOutlivesCtrlC(t *testing.T) {
	const prompt = `starkube:\S+\$ `
	p := sitAt(t, "sh")
	p.types("", prompt)
	p.types("kubectl create configmap kept\r", "created", prompt)
	for _, endless := range []string{"while :; do :; done", "kubectl get pods -w", "watch kubectl get nodes"} {
		p.types("echo run''ning; "+endless+"\r", "running")
		p.types(ctrlC, prompt)
	}
	p.types("k get configmap ke\t--show-l\t\r", "LABELS", "kept", prompt)
	p.types("kubectl explain deploym\tspec.templ\tspec.containers.imageP\t\r", "FIELD: imagePullPolicy", prompt)
	p.types("exit 4\r")
	for range p.arrived {
	}
	if _ = p.process.Wait(); p.process.ProcessState.ExitCode() != 4 {
		t.Errorf("it ended with %v", p.process.ProcessState)
	}
}

func TestAHangUpSavesTheState(t *testing.T) {
	for _, command := range [][]string{{}, {"sh"}} {
		state := filepath.Join(t.TempDir(), "state.json")
		p := sitAt(t, append(command, "--state", state)...)
		p.types("", `>>> |\$ `)
		p.types("kubectl create configmap kept\r", "created", `>>> |\$ `)
		_ = p.process.Process.Signal(syscall.SIGHUP)
		_ = p.process.Process.Signal(syscall.SIGHUP)
		for range p.arrived {
		}
		requireKept(t, state)
	}
}
