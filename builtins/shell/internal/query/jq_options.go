package query

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

type jqOptions struct {
	filter string
	files  []string
	// names and values are those of the filter's variables.
	names  []string
	values []any

	nullInput, rawInput, slurp  bool
	rawOutput, join, exitStatus bool
	indent                      string
	// answer is what --help or --version prints.
	answer string
}

// variableFlags take two values, which pflag cannot parse.
var variableFlags = []string{"--arg", "--argjson", "--slurpfile", "--rawfile"}

func (j *jq) parse(args []string) error {
	args, named, err := j.cutVariables(args)
	if err != nil {
		return err
	}
	flags := pflag.NewFlagSet("jq", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVarP(&j.nullInput, "null-input", "n", false, "use null as the only input")
	flags.BoolVarP(&j.rawInput, "raw-input", "R", false, "read lines of text, not JSON")
	flags.BoolVarP(&j.slurp, "slurp", "s", false, "read all inputs into one array")
	flags.BoolVarP(&j.rawOutput, "raw-output", "r", false, "write strings without quotes")
	flags.BoolVarP(&j.join, "join-output", "j", false, "like -r, without line ends")
	flags.BoolVarP(&j.exitStatus, "exit-status", "e", false, "fail if the last result is false or null")
	compact := flags.BoolP("compact-output", "c", false, "write each result on one line")
	tab := flags.Bool("tab", false, "indent with tabs")
	spaces := flags.Uint8("indent", 2, "indent with this many spaces")
	fromFile := flags.BoolP("from-file", "f", false, "read the filter from the file named in its place")
	positional := flags.Bool("args", false, "take the rest as strings for $ARGS.positional")
	flags.BoolP("sort-keys", "S", false, "no effect: keys are always sorted")
	flags.BoolP("color-output", "C", false, "no effect: there is no colour")
	flags.BoolP("monochrome-output", "M", false, "no effect")
	flags.Bool("unbuffered", false, "no effect")
	version := flags.BoolP("version", "V", false, "print the version")
	switch err := flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		j.answer = "Usage: jq [OPTIONS] FILTER [FILES...]\n" + flags.FlagUsages() + "      " + strings.Join(variableFlags, ", ") + " NAME VALUE"
		return nil
	case err != nil:
		return fmt.Errorf("%w; jq --help lists the options that starkube's jq has", err)
	case *version:
		j.answer = "jq (gojq, built into starkube)"
	}
	switch j.indent = strings.Repeat(" ", int(*spaces)); {
	case *compact:
		j.indent = ""
	case *tab:
		j.indent = "\t"
	}
	j.filter = "."
	if flags.NArg() > 0 {
		j.filter, j.files = flags.Arg(0), flags.Args()[1:]
	}
	rest := []any{}
	if *positional {
		for _, word := range j.files {
			rest = append(rest, word)
		}
		j.files = nil
	}
	j.names = append(j.names, "$ARGS")
	j.values = append(j.values, map[string]any{"named": named, "positional": rest})
	if len(j.files) == 0 {
		j.files = []string{"-"}
	}
	if *fromFile {
		text, err := read(j.Command, j.filter)
		j.filter = string(text)
		return err
	}
	return nil
}

// cutVariables defines the variables that args give, and returns the other arguments.
func (j *jq) cutVariables(args []string) (rest []string, named map[string]any, err error) {
	named = map[string]any{}
	for ; len(args) > 0; args = args[1:] {
		if !slices.Contains(variableFlags, args[0]) {
			rest = append(rest, args[0])
			continue
		}
		if len(args) < 3 {
			return nil, nil, fmt.Errorf("%s takes two parameters (e.g. %s varname value)", args[0], args[0])
		}
		value, err := j.variable(args[0], args[2])
		if err != nil {
			return nil, nil, fmt.Errorf("%s %s: %w", args[0], args[1], err)
		}
		named[args[1]] = value
		j.names, j.values = append(j.names, "$"+args[1]), append(j.values, value)
		args = args[2:]
	}
	return rest, named, nil
}

func (j *jq) variable(flag, word string) (_ any, err error) {
	text := []byte(word)
	if strings.HasSuffix(flag, "file") {
		if text, err = read(j.Command, word); err != nil {
			return nil, err
		}
	}
	if flag == "--arg" || flag == "--rawfile" {
		return string(text), nil
	}
	values, err := decodeAll(text)
	switch {
	case flag == "--slurpfile":
		return values, err
	case err != nil || len(values) != 1:
		return nil, errors.New("invalid JSON text")
	}
	return values[0], nil
}
