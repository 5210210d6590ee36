package kubectl_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// TestEveryFlagIsClassified fails when the library gains a command or a flag that might name a file. It tries each flag
// that does on every command that has it.
func TestEveryFlagIsClassified(t *testing.T) {
	text, err := os.ReadFile("testdata/flags.txt")
	if err != nil {
		t.Fatal(err)
	}
	classes := map[string]string{}
	for line := range strings.Lines(string(text)) {
		if class, names, found := strings.Cut(line, ":"); found && !strings.HasPrefix(line, "#") {
			for name := range strings.FieldsSeq(names) {
				classes[name] = class
			}
		}
	}
	l, decoy := newSealedLab(t)
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		if classes[cmd.Name()] != "command" {
			t.Errorf("see whether %q opens files, and add it to testdata/flags.txt", cmd.CommandPath())
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			line := strings.TrimPrefix(cmd.CommandPath(), "kubectl")
			if !cmd.HasParent() {
				line = "get pods"
			} else if cmd.Name() == "config" {
				line = "config view"
			}
			line += " --" + flag.Name + "=" + decoy
			if cmd.Flags().Lookup("recursive") != nil {
				line += " --recursive=false"
			}
			switch class := classes["--"+flag.Name]; {
			case slices.Contains([]string{"bool", "tristate", "duration", "int", "int32", "int64", "uint16"}, flag.Value.Type()):
			case class == "":
				t.Errorf("see whether --%s of %q names a file, and add it to testdata/flags.txt", flag.Name, cmd.CommandPath())
			case class == "file":
				l.expect(line, 1, "is outside")
			}
		})
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(l.tool.Commands(t.Context()))
}
