package kubectl

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"

	"mvdan.cc/sh/v3/syntax"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/environ"
)

// externalEditor runs the user's editor or diff program.
type externalEditor struct {
	command *cluster.Command
	args    *borrowedArgs
	files   hostFiles
}

func newExternalEditor(r *run) externalEditor {
	return externalEditor{command: r.command, args: r.args, files: r.files}
}

// launch runs the user's choice of program on files, through the shell.
func (e externalEditor) launch(program string, paths ...string) (status int, err error) {
	if e.command.Shell == nil {
		return 0, fmt.Errorf("there is no shell to run %q", program)
	}
	e.args.giveBack()
	for _, path := range paths {
		quoted, err := syntax.Quote(path, syntax.LangPOSIX)
		if err != nil {
			return 0, err
		}
		program += " " + quoted
	}
	return e.command.Shell(program, paths...), nil
}

// editText returns what the user's editor makes of text.
func (e externalEditor) editText(text []byte, extension string) ([]byte, error) {
	const notFound = 127
	editor := cmp.Or(environ.Get(e.command.Env, "KUBE_EDITOR"), environ.Get(e.command.Env, "EDITOR"))
	if editor == "" && !e.command.Terminal {
		return nil, errors.New(`there is no terminal for an editor; set KUBE_EDITOR to a command that changes a file, such as "sed -i s/old/new/"`)
	}
	editor = cmp.Or(editor, "vi")
	scratch, err := e.files.tempFile("the edited file", nil)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(filepath.Dir(scratch), "kubectl-edit"+extension) // editors colour by the extension
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return nil, err
	}
	switch status, err := e.launch(editor, path); {
	case err != nil:
		return nil, err
	case status == notFound:
		return nil, fmt.Errorf("unable to launch the editor %q", editor)
	case status != 0:
		return nil, fmt.Errorf("there was a problem with the editor %q", editor)
	}
	edited, err := os.ReadFile(path)
	return bytes.ReplaceAll(edited, []byte("\r\n"), []byte("\n")), err
}

// errNotKept takes the place of the copy of a refused edit.
var errNotKept = errors.New("no copy of your changes was kept, since a script may leave a file in the temporary folder " +
	"only with --allow-host")

// keepEdit stores changes that could not be saved, under a name that depends on them alone.
func (e externalEditor) keepEdit(text []byte, extension string) (string, error) {
	name := fmt.Sprintf("kubectl-edit-%d%s", crc32.ChecksumIEEE(text), extension)
	dir, err := e.files.resolve(cmp.Or(environ.Get(e.command.Env, "TMPDIR"), os.TempDir()))
	if sealed := e.command.Resolve != nil && !e.command.Network && !e.command.Terminal; sealed || err != nil {
		return "", errNotKept
	}
	// The name can be guessed, and others write to the folder, so the file is not opened by it.
	file, err := os.CreateTemp(dir, "kubectl-edit-*"+extension)
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	if os.Rename(file.Name(), path) != nil {
		return file.Name(), nil
	}
	return path, nil
}
