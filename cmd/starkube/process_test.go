package main

import (
	"os"
	"os/exec"
	"testing"
)

// asStarkube makes the test binary act as the command.
const asStarkube = "STARKUBE_TEST_AS_COMMAND"

// starkube returns the command, ready to run in an empty folder.
func starkube(t testing.TB, args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), self, args...)
	command.Dir, command.Env = t.TempDir(), append(os.Environ(), asStarkube+"=1")
	return command
}
