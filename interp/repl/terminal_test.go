//go:build unix

package repl

import (
	"cmp"
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/starkube/starkube/interp"
)

const (
	left, up             = "\x1b[D", "\x1b[A"
	backspace            = "\x7f"
	ctrlC, ctrlD, ctrlR  = "\x03", "\x04", "\x12"
	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
	// historyVariable makes the test binary a REPL, with that history file.
	historyVariable = "REPL_TEST_HISTORY"
)

// TestMain lets the REPL run in a process of its own, where Ctrl-C is a real signal.
func TestMain(m *testing.M) {
	history, isChild := os.LookupEnv(historyVariable)
	if !isChild {
		os.Exit(m.Run())
	}
	session, err := interp.New(withEchoShell(), interp.WithStdout(os.Stdout), interp.WithStderr(os.Stderr))
	if err == nil {
		err = Run(context.Background(), session, Config{Stdin: os.Stdin, HistoryFile: history})
	}
	if err != nil {
		log.Fatal(err)
	}
}

// user sits at a pseudo-terminal.
type user struct {
	t       *testing.T
	process *exec.Cmd
	pty     *os.File
	columns int
	arrived chan string
	output  string
}

func sitDown(t *testing.T, columns uint16, env ...string) *user {
	t.Helper()
	u := &user{t: t, process: exec.Command(os.Args[0]), columns: cmp.Or(int(columns), 80), arrived: make(chan string, 1<<16)}
	u.process.Env = append([]string{historyVariable + "=", "TERM=xterm"}, env...)
	var err error
	if u.pty, err = pty.StartWithSize(u.process, &pty.Winsize{Rows: 50, Cols: columns}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = u.process.Process.Kill()
		_ = u.process.Wait()
		_ = u.pty.Close()
	})
	go func() {
		defer close(u.arrived)
		for data := make([]byte, 4096); ; {
			n, err := u.pty.Read(data)
			if u.arrived <- string(data[:n]); err != nil {
				return
			}
		}
	}()
	u.types("", ">>> ▮")
	return u
}

// types waits until the screen ends with a text.
func (u *user) types(keys, ending string) {
	u.t.Helper()
	u.typesUntil(keys, regexp.QuoteMeta(ending)+"$")
}

func (u *user) typesUntil(keys, pattern string) {
	u.t.Helper()
	if _, err := u.pty.WriteString(keys); err != nil {
		u.t.Fatal(err)
	}
	wanted, patience := regexp.MustCompile(pattern), time.After(30*time.Second)
	for !wanted.MatchString(emulate(u.output, u.columns).String()) {
		select {
		case more, alive := <-u.arrived:
			if u.output += more; alive {
				continue
			}
		case <-patience:
		}
		u.t.Fatalf("after %q the screen does not match %q:\n%s", keys, pattern, emulate(u.output, u.columns))
	}
}

func (u *user) leaves() {
	u.t.Helper()
	u.typesUntil(ctrlD, "")
	for range u.arrived {
	}
	if err := u.process.Wait(); err != nil {
		u.t.Error(err)
	}
}

func TestTheCursorFollowsKoreanAndJapanese(t *testing.T) {
	u := sitDown(t, 80)
	u.types(`"파드 サーバー。"`+strings.Repeat(left, 3), `>>> "파드 サーバ▮ー。"`)
	u.types(backspace+"비"+strings.Repeat(left, 5), `>>> "파▮드 サー비ー。"`)
	u.types("\r", "\n>>> \"파드 サー비ー。\"\n\"파드 サー비ー。\"\n>>> ▮")
}

func TestWideCharactersWrap(t *testing.T) {
	u := sitDown(t, 16)
	u.types("1\r", "1\n>>> ▮")
	// The sixth character does not fit into the last column.
	u.types(`"あいうえおかきく"`, "\n1\n>>> \"あいうえお\nかきく\"▮")
	u.types(strings.Repeat(left, 4), "\n1\n>>> \"あいうえお\n▮かきく\"")
	u.types(left+"x", "\n1\n>>> \"あいうえx▮お\nかきく\"")
	u.types(backspace+backspace, "\n1\n>>> \"あいう▮おか\nきく\"")
}

func TestTypedBlocksEndAtABlankLine(t *testing.T) {
	u := sitDown(t, 80)
	u.types("def f():\r", "\n... ▮")
	u.types("\treturn 7\r", "\n...     return 7\n... ▮")
	u.types("\r", "\n...\n>>> ▮")
	u.types("if f():\r", "\n... ▮")
	u.types(ctrlC, "^C\n>>> ▮")
	u.types("f()\r", "\n7\n>>> ▮")
}

func TestPastesKeepTheirBlankLinesAndTabs(t *testing.T) {
	u := sitDown(t, 80)
	u.types(pasteStart+"def f():\r\n\tx = 'a\tb'\r\n\r\n\treturn x\r\n\r\nf()\r\n"+pasteEnd, "\n\"a\\tb\"\n>>> ▮")
	u.types("def g():\r  x = 1\r\r  return x + 1\r\rg()\r", "\n2\n>>> ▮")
}

func TestCtrlCStopsOnlyWhatIsRunning(t *testing.T) {
	u := sitDown(t, 80)
	u.types("run('web', 'nginx')\r", "pod/web created\n>>> ▮")
	for _, endless := range []string{"while True: n = 1", "while True: sleep('1h')", "eventually(lambda: [0 for _ in range(99999)] == [])"} {
		// Ctrl-C is a signal only once the input is running, which the print shows.
		u.types("def endless():\r  print('running')\r  "+endless+"\r\rendless()\r", "\nrunning\n▮")
		u.types(ctrlC, "error: interrupted\n>>> ▮")
	}
	u.types("get('pod/web').status.phase\r", "\"Running\"\n>>> ▮")
	u.leaves()
}

func TestTabCompletes(t *testing.T) {
	u := sitDown(t, 0)
	u.types("desc\t(\"node/lab-c\t", `>>> describe("node/lab-control-plane▮`)
	u.types(ctrlC, "\n>>> ▮")
	u.typesUntil("'한글', rollout_re\t\t", `rollout_res▮\nrollout_restart +rollout_resume$`)
}

func TestShellOutputWithoutANewlineStays(t *testing.T) {
	sitDown(t, 80).types("k get p\t\r", "\nshell \"k get pods\"\n>>> ▮")
}

func TestAFollowedWatchPrintsAboveThePrompt(t *testing.T) {
	u := sitDown(t, 80)
	u.types("w = watch('pods', follow=True); run('web', 'nginx')\r", "pod/web created\n>>> ▮")
	u.typesUntil("len(", `web +1/1 +Running .*\n>>> len\(▮$`)
	u.types(ctrlC, "^C\n>>> ▮")
	u.types(ctrlC, "Watches are no longer followed.\n>>> ▮")
}

func TestAControllerRunsAtThePrompt(t *testing.T) {
	u := sitDown(t, 200)
	u.types("c = controller('pods', lambda pod: fail('it is ' + 'up') if pod.status.phase == 'Running' else None)\r", ">>> ▮")
	u.typesUntil("run('web', 'nginx')\r", `error: the controller at \S+ failed\n.*it is up\n>>> ▮$`)
}

func TestHistoryIsPrivateSavedAndSearchable(t *testing.T) {
	file := filepath.Join(t.TempDir(), "history")
	u := sitDown(t, 80, historyVariable+"="+file)
	u.types("'レプリカ' * 2\r6 * 7\r", "42\n>>> ▮")
	u.leaves()
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the history file is %v, %v", info, err)
	}
	u = sitDown(t, 80, historyVariable+"="+file)
	u.types(up, ">>> 6 * 7▮")
	u.types(ctrlC, "^C\n>>> ▮")
	u.types(ctrlR+"プリ\r", "\n>>> 'レプリカ' * 2\n\"レプリカレプリカ\"\n>>> ▮")
}

func TestColour(t *testing.T) {
	for env, want := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false} {
		u := sitDown(t, 80, env)
		u.types("1 // 0\r", "error: floored division by zero\n>>> ▮")
		if got := regexp.MustCompile(`\x1b\[[\d;]*m`).MatchString(u.output); got != want {
			t.Errorf("with %s, colour is %v", env, got)
		}
	}
}
