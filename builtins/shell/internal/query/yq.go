package query

import (
	"bytes"
	"cmp"
	"container/list"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/mikefarah/yq/v4/pkg/yqlib"
	"github.com/spf13/pflag"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/yamlsize"
)

// YQ returns Mike Farah's program yq, version 4.
func YQ(now func() time.Time) cluster.Program {
	return func(_ context.Context, command *cluster.Command) int {
		y := &yq{Command: command, now: now()}
		if err := y.run(); err != nil {
			fmt.Fprintln(command.Stderr, "Error:", err)
			return 1
		}
		return 0
	}
}

// yq is one run of the program.
type yq struct {
	*cluster.Command
	now        time.Time
	expression string
	files      []string

	inputFormat, outputFormat string
	indent                    int
	// together is eval-all, which shows the expression every document at once.
	together                                     bool
	inPlace, nullInput, exitStatus, noSeparators bool
	// unwrap is nil if the format decides whether a lone string is printed without quotes.
	unwrap *bool
}

func (y *yq) run() error {
	if answer, err := y.parse(); err != nil || answer != "" {
		_, _ = io.WriteString(y.Stdout, answer)
		return err
	}
	texts := make([][]byte, len(y.files))
	for i, name := range y.files {
		text, err := read(y.Command, name)
		if err != nil {
			return err
		}
		if err := yamlsize.Check(text); err != nil {
			return err
		}
		texts[i] = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	var output, warnings bytes.Buffer
	err := y.withLibrary(&warnings, func() error { return y.evaluate(texts, &output) })
	_, _ = y.Stderr.Write(warnings.Bytes())
	if !y.inPlace {
		_, writeErr := y.Stdout.Write(output.Bytes())
		return cmp.Or(err, writeErr)
	}
	if err != nil {
		return err
	}
	path, err := y.Resolve(y.files[0])
	if err != nil {
		return err
	}
	return asTyped(y.files[0], os.WriteFile(path, output.Bytes(), 0o666))
}

// parse returns an answer if the command line asks only for help or the version.
func (y *yq) parse() (answer string, _ error) {
	flags := pflag.NewFlagSet("yq", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVarP(&y.inputFormat, "input-format", "p", "auto", "yaml, json, props, csv, tsv, xml, toml, ini or base64")
	flags.StringVarP(&y.outputFormat, "output-format", "o", "auto", "the same formats")
	flags.IntVarP(&y.indent, "indent", "I", 2, "indent by this many spaces")
	flags.BoolVarP(&y.inPlace, "inplace", "i", false, "write the result to the first file")
	flags.BoolVarP(&y.nullInput, "null-input", "n", false, "read no input")
	flags.BoolVarP(&y.exitStatus, "exit-status", "e", false, "fail if nothing matches, or only false or null")
	flags.BoolVarP(&y.noSeparators, "no-doc", "N", false, "print no --- between documents")
	unwrap := flags.BoolP("unwrapScalar", "r", true, "print a lone string without quotes")
	pretty := flags.BoolP("prettyPrint", "P", false, "print in block style")
	toJSON := flags.BoolP("tojson", "j", false, "the same as -o json")
	flags.BoolP("colors", "C", false, "no effect: there is no colour")
	flags.BoolP("no-colors", "M", false, "no effect")
	version := flags.BoolP("version", "V", false, "print the version")
	switch err := flags.Parse(y.Args[1:]); {
	case errors.Is(err, pflag.ErrHelp):
		return "Usage: yq [eval | eval-all] [OPTIONS] [EXPRESSION] [FILES...]\n" + flags.FlagUsages(), nil
	case err != nil:
		return "", fmt.Errorf("%w; yq --help lists the options that starkube's yq has", err)
	case *version:
		return "yq (https://github.com/mikefarah/yq/) version v4, built into starkube\n", nil
	case y.indent < 0 || y.indent > 64:
		return "", errors.New("indent must be from 0 to 64")
	}
	y.readOperands(flags.Args())
	if *pretty {
		y.expression += " | " + yqlib.PrettyPrintExp
	}
	if *toJSON {
		y.outputFormat = "json"
	}
	if flags.Changed("unwrapScalar") {
		y.unwrap = unwrap
	}
	if y.inPlace && (len(y.files) == 0 || y.files[0] == "-") {
		return "", errors.New("write in place flag only applicable when giving an expression and at least one file")
	}
	return "", nil
}

func (y *yq) readOperands(words []string) {
	if len(words) > 0 && slices.Contains([]string{"e", "eval", "ea", "eval-all"}, words[0]) {
		y.together = words[0] == "ea" || words[0] == "eval-all"
		words = words[1:]
	}
	y.expression = "."
	if len(words) > 0 && !y.isFile(words[0]) {
		y.expression, words = cmp.Or(words[0], "."), words[1:]
	}
	y.files = words
	if len(words) == 0 && !y.nullInput {
		y.files = []string{"-"}
	}
}

func (y *yq) isFile(name string) bool {
	path, err := y.Resolve(name)
	if err != nil {
		return false
	}
	info, err := os.Stat(path)
	return name == "-" || err == nil && !info.IsDir()
}

// formats returns those that the flags name, or else that of the first file's extension.
func (y *yq) formats() (in, out *yqlib.Format, err error) {
	input, output := y.inputFormat, y.outputFormat
	isAuto := func(format string) bool { return format == "auto" || format == "a" }
	if isAuto(output) {
		output = "yaml"
	}
	if isAuto(input) {
		input = "yaml"
		if len(y.files) > 0 && yqlib.FormatStringFromFilename(y.files[0]) == "json" {
			input = "json"
		}
		if isAuto(y.outputFormat) {
			output = input
		}
	}
	if in, err = yqlib.FormatFromString(input); err != nil {
		return nil, nil, err
	}
	if in.DecoderFactory == nil || in == yqlib.LuaFormat { // a Lua file is a program
		return nil, nil, fmt.Errorf("no support for %s input format", input)
	}
	out, err = yqlib.FormatFromString(output)
	return in, out, err
}

func (y *yq) evaluate(texts [][]byte, output io.Writer) error {
	in, out, err := y.formats()
	if err != nil {
		return err
	}
	y.setPreferences(out)
	printer := yqlib.NewPrinter(out.EncoderFactory(), yqlib.NewSinglePrinterWriter(output))
	if y.together {
		err = y.evaluateTogether(texts, in, printer)
	} else {
		err = y.evaluateEach(texts, in, printer)
	}
	if err == nil && y.exitStatus && !printer.PrintedAnything() {
		return errors.New("no matches found")
	}
	return err
}

func (y *yq) evaluateEach(texts [][]byte, in *yqlib.Format, printer yqlib.Printer) error {
	expression, err := yqlib.ExpressionParser.ParseExpression(y.expression)
	if err != nil {
		return err
	}
	evaluator, documents := yqlib.NewStreamEvaluator(), uint(0)
	for i, text := range texts {
		count, err := evaluator.Evaluate(y.files[i], bytes.NewReader(text), expression, printer, in.DecoderFactory())
		if err != nil {
			return err
		}
		documents += count
	}
	if documents == 0 {
		return evaluator.EvaluateNew(y.expression, printer)
	}
	return nil
}

func (y *yq) evaluateTogether(texts [][]byte, in *yqlib.Format, printer yqlib.Printer) error {
	all := list.New()
	for i, text := range texts {
		documents, err := yqlib.ReadDocuments(bytes.NewReader(text), in.DecoderFactory())
		if err != nil {
			return fmt.Errorf("%s: %w", y.files[i], err)
		}
		for element := documents.Front(); element != nil; element = element.Next() {
			document := element.Value.(*yqlib.CandidateNode)
			document.SetFilename(y.files[i])
			document.SetFileIndex(i)
			all.PushBack(document)
		}
	}
	if all.Len() == 0 {
		return yqlib.NewStreamEvaluator().EvaluateNew(y.expression, printer)
	}
	results, err := yqlib.NewAllAtOnceEvaluator().EvaluateCandidateNodes(y.expression, all)
	if err != nil {
		return err
	}
	return printer.PrintResults(results)
}
