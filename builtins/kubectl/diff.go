package kubectl

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/kubectl/pkg/cmd/diff"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/utils/exec"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/environ"
)

func diffCommand(r *run) *cobra.Command {
	return takeOver(diff.NewCmdDiff(r.factory, r.streams), func(cmd *cobra.Command, args []string) error {
		o := diff.NewDiffOptions(r.streams)
		o.FilenameOptions, o.Selector, o.Concurrency = fileOptions(cmd), textFlag(cmd, "selector"), 1
		o.ShowManagedFields, o.ShowSecrets = isOn(cmd, "show-managed-fields"), isOn(cmd, "show-secrets")
		listPrunedKinds(r.stdio, r.client, cmd)
		cmdutil.CheckDiffErr(o.Complete(r.factory, cmd, args))
		cmdutil.CheckDiffErr(o.Validate())
		o.OpenAPIGetter, o.OpenAPIV3Root = nil, nil // the compiled-in types give the same patch, sooner
		o.Diff.Exec = differ{comparison: comparison{
			command: r.command,
			cluster: r.cluster,
			streams: r.streams,
			editor:  newExternalEditor(r),
		}}
		var conflict error
		r.client.intercept = chain(r.client.intercept, reportConflict(r.stdio, &conflict))
		err := o.Run()
		err = cmp.Or(conflict, err)
		if ended, ok := errors.AsType[exec.ExitError](err); ok && ended.ExitStatus() == 1 {
			return cmdutil.ErrExit
		}
		cmdutil.CheckDiffErr(err)
		return nil
	})
}

// reportConflict keeps the conflict of a server-side apply from the library. It would try three more times, to no
// effect, and then warn on the process's own stderr with the host's time.
func reportConflict(stdio *stdio, conflict *error) interceptor {
	return func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Header.Get("Content-Type") != string(types.ApplyPatchType) {
			return next.RoundTrip(request)
		}
		response, err := next.RoundTrip(request)
		if err != nil || response.StatusCode != http.StatusConflict {
			return response, err
		}
		var sent metav1.PartialObjectMetadata
		if body, err := request.GetBody(); err == nil {
			_ = json.NewDecoder(body).Decode(&sent) // the library made it
		}
		warning := fmt.Sprintf("Object (%v: %v) keeps changing, diffing without lock", sent.GroupVersionKind(), sent.Name)
		stdio.logFrom("diff.go:723", 'W', warning)
		return response, rewrite(response, func(status *metav1.Status) error {
			*conflict = &apierrors.StatusError{ErrStatus: *status}
			status.Reason = metav1.StatusReasonBadRequest
			return nil
		})
	}
}

// differ and comparison stand in for the diff program, as far as the library uses it.
type differ struct {
	exec.Interface
	comparison comparison
}

type comparison struct {
	exec.Cmd
	command *cluster.Command
	cluster kube.Client
	streams genericiooptions.IOStreams
	editor  externalEditor

	live, merged string
}

func (d differ) Command(_ string, args ...string) exec.Cmd {
	folders := slices.DeleteFunc(args, func(arg string) bool { return !filepath.IsAbs(arg) })
	c := d.comparison
	c.live, c.merged = folders[0], folders[1]
	return c
}

func (comparison) SetStdout(io.Writer) {}
func (comparison) SetStderr(io.Writer) {}

func (c comparison) Run() error {
	status, err := c.compare()
	if err == nil && status != 0 {
		return exec.CodeExitError{Err: fmt.Errorf("exit status %d", status), Code: status}
	}
	return err
}

// compare prints what `diff -u -N` would, but with fixed names for the two temporary folders.
func (c comparison) compare() (status int, err error) {
	if program := environ.Get(c.command.Env, "KUBECTL_EXTERNAL_DIFF"); program != "" {
		return c.editor.launch(program, c.live, c.merged)
	}
	entries, err := os.ReadDir(c.merged)
	if err != nil {
		return 0, err
	}
	if pruned, _ := os.ReadDir(c.live); len(pruned) > len(entries) {
		entries = pruned
	}
	now := c.cluster.Now().Format("2006-01-02 15:04:05.000000000 -0700")
	for _, entry := range entries {
		name := entry.Name()
		text, err := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{
			A: linesOf(filepath.Join(c.live, name)), FromFile: "/tmp/LIVE/" + name, FromDate: now,
			B: linesOf(filepath.Join(c.merged, name)), ToFile: "/tmp/MERGED/" + name, ToDate: now, Context: 3,
		})
		if err != nil {
			return 0, err
		}
		if text != "" {
			status = 1
			fmt.Fprintf(c.streams.Out, "diff -u -N /tmp/LIVE/%s /tmp/MERGED/%[1]s\n%s", name, text)
		}
	}
	return status, nil
}

// linesOf takes a missing file for an empty one.
func linesOf(path string) []string {
	data, _ := os.ReadFile(path)
	return slices.Collect(strings.Lines(string(data)))
}
