package kubectl

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/cli-runtime/pkg/resource"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/util"
)

const (
	editHeader = `# Please edit the object below. Lines beginning with a '#' will be ignored,
# and an empty file will abort the edit. If an error occurs while saving this file will be
# reopened with the relevant failures.
#
`
	// maxRounds stops an editor that is a script from failing in a new way for ever.
	maxRounds = 100
)

// editing is the loop of `kubectl edit`. The library's own starts the editor itself, on the process's terminal.
type editing struct {
	factory cmdutil.Factory
	streams genericiooptions.IOStreams
	editor  externalEditor

	cmd       *cobra.Command
	header    string
	originals []*resource.Info
	// save stores one edited object, and returns the word for what it did.
	save func(edited *resource.Info) (verb string, err error)

	namespace, validation string
	recorder              genericclioptions.Recorder
}

// startEditing finds the objects that a command names: as the cluster has them if live is set, or else as its files do.
func startEditing(r *run, cmd *cobra.Command, args []string, live bool) (e *editing, err error) {
	e = &editing{factory: r.factory, streams: r.streams, editor: newExternalEditor(r), cmd: cmd, header: editHeader}
	record := genericclioptions.NewRecordFlags()
	*record.Record = isOn(cmd, "record")
	_ = record.Complete(cmd) // it cannot fail
	e.recorder, _ = record.ToRecorder()
	if e.validation, err = cmdutil.GetValidationDirective(cmd); err != nil {
		return nil, err
	}
	var enforce bool
	if e.namespace, enforce, err = r.factory.ToRawKubeConfigLoader().Namespace(); err != nil {
		return nil, err
	}
	builder := e.builder().NamespaceParam(e.namespace).DefaultNamespace().FilenameParam(enforce, new(fileOptions(cmd)))
	if live {
		builder = builder.ResourceTypeOrNameArgs(true, args...).Latest()
	}
	if e.originals, err = builder.Do().Infos(); err == nil && len(e.originals) == 0 {
		err = errors.New("edit cancelled, no objects found")
	}
	return e, err
}

func (e *editing) builder() *resource.Builder {
	return e.factory.NewBuilder().Unstructured().Subresource(textFlag(e.cmd, "subresource")).ContinueOnError().Flatten()
}

func (e *editing) loop() error {
	format := cmp.Or(textFlag(e.cmd, "output"), "yaml")
	original, err := e.render(format)
	if err != nil {
		return err
	}
	if format != "json" {
		format = "yaml"
	}
	text, complaints := original, ""
	for round := 1; ; round++ {
		shown := text
		if format == "yaml" {
			shown = append([]byte(e.header+complaints), text...)
		}
		if isOn(e.cmd, "windows-line-endings") {
			shown = bytes.ReplaceAll(shown, []byte("\n"), []byte("\r\n"))
		}
		edited, err := e.editor.editText(shown, "."+format)
		switch content := cmdutil.StripComments(edited); {
		case err != nil && round == 1:
			return err
		case err != nil:
			return e.abandon(shown, format, err)
		case round > 1 && bytes.Equal(content, cmdutil.StripComments(text)) || round > maxRounds:
			return e.abandon(edited, format, errors.New("Edit cancelled, no valid changes were saved."))
		case bytes.Equal(content, cmdutil.StripComments(original)):
			fmt.Fprintln(e.streams.ErrOut, "Edit cancelled, no changes made.")
			return nil
		}
		if complaints, err = e.saveAll(edited); err != nil {
			return e.abandon(edited, format, err)
		} else if complaints == "" {
			return nil
		}
		text = cmdutil.ManualStrip(edited)
	}
}

func (e *editing) render(format string) ([]byte, error) {
	obj := e.originals[0].Object
	if len(e.originals) > 1 {
		list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List", "metadata": map[string]any{}}}
		for _, info := range e.originals {
			list.Items = append(list.Items, *info.Object.(*unstructured.Unstructured))
		}
		obj = list
	}
	printer, err := genericclioptions.NewJSONYamlPrintFlags().ToPrinter(format)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = printer.PrintObj(obj, &text)
	return text.Bytes(), err
}

// errNotPatched has been reported already, and editing again would not help.
var errNotPatched = errors.New("not patched")

func (e *editing) abandon(text []byte, format string, cause error) error {
	path, err := e.editor.keepEdit(text, "."+format)
	switch {
	case err != nil && errors.Is(cause, errNotPatched):
		return err
	case err != nil:
		return errors.Join(cause, err)
	case errors.Is(cause, errNotPatched):
		fmt.Fprintf(e.streams.ErrOut, "You can run `kubectl replace -f %s` to try this update again.\n", path)
		return cmdutil.ErrExit
	}
	fmt.Fprintf(e.streams.ErrOut, "A copy of your changes has been stored to %q\n", path)
	return cause
}

// saveAll returns, as comments, the mistakes that the user can correct in another round.
func (e *editing) saveAll(text []byte) (complaints string, failure error) {
	comment := func(text string) string {
		return "# " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n# ") + "\n#\n"
	}
	schema, err := e.factory.Validator(e.validation)
	if err != nil {
		return "", err
	}
	if err := schema.ValidateBytes(cmdutil.StripComments(text)); err != nil {
		name := nameInEdit(e.originals[0])
		fmt.Fprintf(e.streams.ErrOut, "error: %s is invalid\n", name)
		return comment(fmt.Sprintf("%s was not valid:\n* <nil>: Invalid value: \"The edited file failed validation\": %v", name, err)), nil
	}
	if len(bytes.TrimSpace(cmdutil.ManualStrip(text))) == 0 {
		fmt.Fprintln(e.streams.ErrOut, "Edit cancelled, saved file was empty.")
		return "", nil
	}
	infos, err := e.builder().Stream(bytes.NewReader(text), "edited-file").Do().Infos()
	if err != nil {
		return comment("The edited file had a syntax error: " + err.Error()), nil
	}
	for _, info := range infos {
		verb, err := e.saveOne(info)
		status, refused := errors.AsType[*apierrors.StatusError](err)
		switch name := nameInEdit(info); {
		case err == nil:
			if err := e.print(info, verb); err != nil {
				return "", err
			}
		case !refused:
			return "", err
		case apierrors.IsInvalid(err) && status.ErrStatus.Details != nil:
			fmt.Fprintf(e.streams.ErrOut, "error: %s is invalid\n", name)
			reasons := name + " was not valid:"
			for _, cause := range status.ErrStatus.Details.Causes {
				reasons += fmt.Sprintf("\n* %s: %s", cause.Field, cause.Message)
			}
			complaints += comment(reasons)
		case apierrors.IsNotFound(err):
			fmt.Fprintf(e.streams.ErrOut, "error: %s could not be found on the server\n", name)
			failure = cmdutil.ErrExit
		default:
			fmt.Fprintf(e.streams.ErrOut, "error: %s could not be patched: %v\n", name, err)
			failure = errNotPatched
		}
	}
	return complaints, failure
}

func (e *editing) saveOne(info *resource.Info) (verb string, err error) {
	if err := resource.RequireNamespace(cmp.Or(e.originals[0].Namespace, e.namespace))(info, nil); err != nil {
		return "", err
	}
	if isOn(e.cmd, "save-config") {
		if err := util.CreateOrUpdateAnnotation(true, info.Object, unstructured.UnstructuredJSONScheme); err != nil {
			return "", err
		}
	}
	if err := e.recorder.Record(info.Object); err != nil {
		return "", err
	}
	return e.save(info)
}

func (e *editing) print(info *resource.Info, verb string) error {
	flags := genericclioptions.NewPrintFlags(verb)
	copyFlags(e.cmd, flags.AddFlags)
	flags.OutputFlagSpecified = func() bool { return e.cmd.Flags().Changed("output") }
	printer, err := flags.ToPrinter()
	if err != nil {
		return err
	}
	return printer.PrintObj(info.Object, e.streams.Out)
}

func nameInEdit(info *resource.Info) string {
	return fmt.Sprintf("%s %q", info.Mapping.Resource.GroupResource(), info.Name)
}
