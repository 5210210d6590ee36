package grade

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// TestTheKernelConfines goes past the interpreter, as a hole in it would. It runs itself again, since there is no way back.
func TestTheKernelConfines(t *testing.T) {
	version, _ := syscall.LandlockGetABIVersion()
	if version < 2 {
		t.Skip("the kernel has no Landlock, or only its first version")
	}
	root := os.Getenv("CONFINE_BELOW")
	if root == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "CONFINE_BELOW="+t.TempDir())
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	work, decoy := filepath.Join(root, "work"), filepath.Join(root, "decoy")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(err, os.MkdirAll(work+"/below", 0o700), os.WriteFile(decoy, nil, 0o600), confine(work)); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(os.WriteFile(work+"/a", nil, 0o600), os.Rename(work+"/a", work+"/below/a")); err != nil {
		t.Errorf("inside: %v", err)
	}
	_, readErr := os.ReadFile(decoy)
	_, listErr := os.ReadDir(root)
	refusals := map[string]error{"reading": readErr, "listing": listErr, "creating": os.WriteFile(decoy+"2", nil, 0o600)}
	if version >= 4 {
		_, refusals["connecting"] = net.Dial("tcp", listener.Addr().String())
	}
	for what, err := range refusals {
		if !errors.Is(err, fs.ErrPermission) {
			t.Errorf("%s outside: got %v, want a refusal", what, err)
		}
	}
}
