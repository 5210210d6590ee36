package query

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/mikefarah/yq/v4/pkg/yqlib"

	"github.com/starkube/starkube/internal/environ"
)

// library guards yqlib's process-wide settings, which are the only way to configure it.
var library sync.Mutex

// withLibrary lends the library to one run. evaluate must not block, and the settings are put back afterwards.
func (y *yq) withLibrary(warnings io.Writer, evaluate func() error) (err error) {
	library.Lock()
	defer library.Unlock()
	yqlib.InitExpressionParser()
	defer replace[yqlib.ExpressionParserInterface](&yqlib.ExpressionParser, sealedParser{yq: y, parser: yqlib.ExpressionParser})()
	defer replace(&yqlib.Now, func() time.Time { return y.now })()
	defer replace(&yqlib.ConfiguredSecurityPreferences, yqlib.SecurityPreferences{DisableEnvOps: true})()
	defer replace(&yqlib.ConfiguredYamlPreferences, yqlib.NewDefaultYamlPreferences())()
	defer replace(&yqlib.ConfiguredJSONPreferences, yqlib.JsonPreferences{})()
	defer yqlib.GetLogger().SetSlogger(slog.Default())
	yqlib.GetLogger().SetSlogger(slog.New(slog.NewTextHandler(warnings, &slog.HandlerOptions{
		Level: slog.LevelWarn,
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if attr.Key == slog.TimeKey {
				return slog.Time(attr.Key, y.now)
			}
			return attr
		},
	})))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("yq crashed: %v", cause)
		}
	}()
	return evaluate()
}

func replace[T any](setting *T, value T) (undo func()) {
	was := *setting
	*setting = value
	return func() { *setting = was }
}

func (y *yq) setPreferences(out *yqlib.Format) {
	unwrap := out != yqlib.JSONFormat
	if y.unwrap != nil {
		unwrap = *y.unwrap
	}
	yaml := &yqlib.ConfiguredYamlPreferences
	yaml.Indent = y.indent
	yaml.UnwrapScalar = unwrap
	yaml.PrintDocSeparators = !y.noSeparators
	yaml.EvaluateTogether = y.together
	yqlib.ConfiguredJSONPreferences = yqlib.JsonPreferences{Indent: y.indent, UnwrapScalar: unwrap}
}

// sealedParser points the operators that would look at the host to the shell's variables and files. The library
// parses through it even while it evaluates, as for "\(...)" in a string.
type sealedParser struct {
	*yq
	parser yqlib.ExpressionParserInterface
}

func (s sealedParser) ParseExpression(text string) (*yqlib.ExpressionNode, error) {
	root, err := s.parser.ParseExpression(text)
	if err != nil {
		return nil, err
	}
	return root, s.seal(root)
}

func (s sealedParser) seal(node *yqlib.ExpressionNode) error {
	if node == nil {
		return nil
	}
	if err := errors.Join(s.seal(node.LHS), s.seal(node.RHS)); err != nil {
		return err
	}
	switch operator := node.Operation.OperationType.Type; operator {
	case "ENV":
		return s.putVariable(node)
	case "LOAD", "LOAD_STRING":
		return s.putPath(node.RHS)
	case "EVAL", "ENVSUBST", "SYSTEM":
		return fmt.Errorf("starkube's yq does not have %s", strings.ToLower(operator))
	}
	return nil
}

// putVariable replaces env(NAME) or strenv(NAME) by its value.
func (s sealedParser) putVariable(node *yqlib.ExpressionNode) error {
	name := node.Operation.CandidateNode.Value
	text := environ.Get(s.Env, name)
	// The type of the preferences is not exported, but its field is.
	if reflect.ValueOf(node.Operation.Preferences).FieldByName("StringValue").Bool() {
		return s.putValue(node, &yqlib.CandidateNode{Kind: yqlib.ScalarNode, Tag: "!!str", Value: text})
	}
	documents, err := yqlib.ReadDocuments(strings.NewReader(text), yqlib.NewYamlDecoder(yqlib.NewDefaultYamlPreferences()))
	if err != nil || documents.Len() == 0 {
		return errors.Join(err, fmt.Errorf("value for env variable '%s' not provided in env()", name))
	}
	return s.putValue(node, documents.Front().Value.(*yqlib.CandidateNode))
}

// putPath replaces a file's name by its path on the host, if the shell may read it.
func (s sealedParser) putPath(node *yqlib.ExpressionNode) error {
	name := node.Operation.StringValue
	switch node.Operation.OperationType.Type {
	case "STRING_INT":
	case "VALUE":
		name = node.Operation.CandidateNode.Value
	default:
		return errors.New("starkube's yq loads only a file that a string or a variable names")
	}
	path, err := s.Resolve(name)
	if err != nil {
		return err
	}
	return s.putValue(node, &yqlib.CandidateNode{Kind: yqlib.ScalarNode, Tag: "!!str", Value: path})
}

func (s sealedParser) putValue(node *yqlib.ExpressionNode, value *yqlib.CandidateNode) error {
	literal, err := s.parser.ParseExpression("null")
	if err != nil {
		return err
	}
	node.Operation = literal.Operation
	node.Operation.CandidateNode = value
	return nil
}
