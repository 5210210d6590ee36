// Package query holds jq and yq: a command line for each, around the library that evaluates its language.
// The libraries get the shell's variables and files, and the cluster's time, in place of the process's own.
package query

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/starkube/starkube/cluster"
)

const maxInput = 64 << 20

// read returns the text of a file that the shell may read, or for "-" that of the standard input.
func read(command *cluster.Command, name string) ([]byte, error) {
	input := command.Stdin
	if name != "-" {
		path, err := command.Resolve(name)
		if err != nil {
			return nil, err
		}
		file, err := os.Open(path)
		if err != nil {
			return nil, asTyped(name, err)
		}
		defer func() { _ = file.Close() }()
		input = file
	}
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(input, maxInput+1), unicode.BOMOverride(transform.Nop)))
	if len(text) > maxInput {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, maxInput>>20)
	}
	return text, asTyped(name, err)
}

// asTyped keeps the host's path out of an error.
func asTyped(name string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		failure.Path = name
	}
	return err
}
