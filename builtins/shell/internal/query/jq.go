package query

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/itchyny/gojq"

	"github.com/starkube/starkube/cluster"
)

// The exit statuses of jq.
const (
	jqFalse     = 1
	jqUsage     = 2
	jqBadFilter = 3
	jqNoResult  = 4
	jqFailed    = 5
)

// maxResults ends an endless filter, which a full pipe cannot hold up.
const maxResults = 1_000_000

// JQ returns the program jq.
func JQ(now func() time.Time) cluster.Program {
	return func(ctx context.Context, command *cluster.Command) int {
		j := &jq{Command: command}
		if err := j.parse(command.Args[1:]); err != nil {
			fmt.Fprintln(command.Stderr, "jq:", err)
			return jqUsage
		}
		if j.answer != "" {
			fmt.Fprintln(command.Stdout, j.answer)
			return 0
		}
		code, err := j.compile(now())
		if err != nil {
			fmt.Fprintf(command.Stderr, "jq: error: %v\njq: 1 compile error\n", err)
			return jqBadFilter
		}
		return j.run(ctx, code)
	}
}

// jq is one run of the program.
type jq struct {
	*cluster.Command
	jqOptions
	// inputs is nil until the filter needs one, since reading may wait for a person.
	inputs gojq.Iter
}

func (j *jq) compile(now time.Time) (*gojq.Code, error) {
	query, err := gojq.Parse(j.filter)
	if err != nil {
		return nil, err
	}
	// The library's own would use the host's clock and time zone, and leaves the rest to a command line.
	prelude, err := gojq.Parse(fmt.Sprintf(`def now: %d; def localtime: gmtime; def strflocaltime(f): strftime(f);
		def keys_unsorted: keys; def leaf_paths: paths(scalars); def input_filename: null; def debug(f): (f | debug | empty), .; .`,
		now.Unix()))
	if err != nil {
		return nil, err
	}
	query.FuncDefs = append(prelude.FuncDefs, query.FuncDefs...)
	return gojq.Compile(query,
		gojq.WithVariables(j.names),
		gojq.WithEnvironLoader(func() []string { return j.Env }),
		gojq.WithInputIter(j),
		gojq.WithFunction("debug", 0, 0, func(value any, _ []any) any {
			fmt.Fprintf(j.Stderr, "%s\n", compact([]any{"DEBUG:", value}))
			return value
		}),
		gojq.WithFunction("stderr", 0, 0, func(value any, _ []any) any {
			_, _ = j.Stderr.Write(compact(value))
			return value
		}),
	)
}

// Next returns the next input, or an error as the last.
func (j *jq) Next() (any, bool) {
	if j.inputs == nil {
		j.inputs = gojq.NewIter(j.readInputs()...)
	}
	return j.inputs.Next()
}

func (j *jq) readInputs() (values []any) {
	var text []byte
	for _, name := range j.files {
		more, err := read(j.Command, name)
		if err != nil {
			return []any{err}
		}
		text = append(text, more...)
	}
	switch {
	case j.rawInput && j.slurp:
		return []any{string(text)}
	case j.rawInput:
		for line := range bytes.Lines(text) {
			values = append(values, string(bytes.TrimSuffix(line, []byte("\n"))))
		}
		return values
	}
	values, err := decodeAll(text)
	switch {
	case err != nil && j.slurp:
		return []any{err}
	case err != nil:
		return append(values, err)
	case j.slurp:
		return []any{values}
	}
	return values
}

func decodeAll(text []byte) ([]any, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	for values := []any{}; ; {
		var value any
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return values, fmt.Errorf("parse error: %w", err)
		}
		values = append(values, value)
	}
}

func (j *jq) run(ctx context.Context, code *gojq.Code) (status int) {
	var inputs gojq.Iter = j
	if j.nullInput {
		inputs = gojq.NewIter[any](nil)
	}
	verdict, count := jqNoResult, 0
	for input, more := inputs.Next(); more; input, more = inputs.Next() {
		if err, failed := input.(error); failed {
			fmt.Fprintln(j.Stderr, "jq: error:", err)
			return jqUsage
		}
		status = 0 // as in jq, the last input decides
		results := code.RunWithContext(ctx, input, j.values...)
		for result, more := results.Next(); more; result, more = results.Next() {
			if halt, halted := result.(*gojq.HaltError); halted {
				return j.halt(halt)
			}
			if err, failed := result.(error); failed {
				fmt.Fprintln(j.Stderr, "jq: error:", err)
				status = jqFailed
				break
			}
			count++
			if count > maxResults {
				fmt.Fprintln(j.Stderr, "jq: error: stopped at the limit of a million results")
				return jqFailed
			}
			if _, err := j.Stdout.Write(j.format(result)); err != nil {
				return jqUsage
			}
			verdict = 0
			if result == nil || result == false {
				verdict = jqFalse
			}
		}
	}
	if status == 0 && j.exitStatus {
		return verdict
	}
	return status
}

func (j *jq) halt(halt *gojq.HaltError) int {
	if text, isText := halt.Value().(string); isText {
		fmt.Fprint(j.Stderr, text)
	} else if halt.Value() != nil {
		fmt.Fprintf(j.Stderr, "%s\n", compact(halt.Value()))
	}
	return halt.ExitCode()
}

func (j *jq) format(value any) []byte {
	var out bytes.Buffer
	switch text, isText := value.(string); {
	case isText && (j.rawOutput || j.join):
		out.WriteString(text)
	case j.indent == "" || json.Indent(&out, compact(value), "", j.indent) != nil:
		out.Write(compact(value))
	}
	if !j.join {
		out.WriteByte('\n')
	}
	return out.Bytes()
}

func compact(value any) []byte {
	text, _ := gojq.Marshal(value) // it never fails
	return text
}
