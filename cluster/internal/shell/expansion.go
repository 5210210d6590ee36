package shell

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"

	"github.com/starkube/starkube/cluster/internal/files"
	"github.com/starkube/starkube/cluster/internal/proc"
)

func (sh *shell) config() *expand.Config {
	config := &expand.Config{
		Env: sh, CmdSubst: sh.substitute, ProcSubst: sh.substituteProcess,
		NoUnset: sh.options["nounset"], NullGlob: sh.options["nullglob"], GlobStar: sh.options["globstar"], DotGlob: sh.options["dotglob"],
	}
	if !sh.options["noglob"] {
		config.ReadDir2 = sh.readDir
	}
	return config
}

// check ends the script at an error in an expansion or an assignment.
func (sh *shell) check(err error) {
	if unset, ok := errors.AsType[expand.UnsetParameterError](err); ok && unset.Message == "unbound variable" && sh.dialect != bash {
		err = errors.New(unset.Node.Param.Value + ": parameter not set")
	}
	if err != nil && !sh.stopped() {
		sh.fatal(map[dialect]int{ash: 2, dash: 2, bash: 1}[sh.dialect], "%v", err)
	}
}

func (sh *shell) fields(words ...*syntax.Word) (fields []string) {
	if sh.dialect != bash {
		words = withoutBraces(words)
	}
	size := 0
	for field, err := range expand.FieldsSeq(sh.config(), withListsApart(words)...) {
		if size += len(field); size > maxValue || len(fields) > maxItems {
			err = errTooLarge
		}
		if sh.check(err); err != nil {
			return nil
		}
		fields = append(fields, field)
	}
	return fields
}

// withListsApart turns "a$@b" into "a""$@""b", since the library keeps a list's fields only if it is quoted alone.
func withListsApart(words []*syntax.Word) []*syntax.Word {
	isList := func(part syntax.WordPart) bool {
		param, ok := part.(*syntax.ParamExp)
		if !ok || param.Param == nil {
			return false
		}
		index, _ := param.Index.(*syntax.Word)
		return param.Param.Value == "@" || index != nil && index.Lit() == "@"
	}
	for i, word := range words {
		for j, part := range slices.Backward(word.Parts) {
			quoted, ok := part.(*syntax.DblQuoted)
			if !ok || len(quoted.Parts) < 2 || !slices.ContainsFunc(quoted.Parts, isList) {
				continue
			}
			var apart []syntax.WordPart
			for _, inner := range quoted.Parts {
				apart = append(apart, &syntax.DblQuoted{Parts: []syntax.WordPart{inner}})
			}
			words = slices.Clone(words)
			words[i] = &syntax.Word{Parts: slices.Concat(words[i].Parts[:j], apart, words[i].Parts[j+1:])}
		}
	}
	return words
}

// withoutBraces quotes what only bash would expand, such as {1..5}.
func withoutBraces(words []*syntax.Word) []*syntax.Word {
	for i, word := range words {
		for j, part := range word.Parts {
			if literal, ok := part.(*syntax.Lit); ok && strings.Contains(literal.Value, "{") && !strings.Contains(literal.Value, `\{`) {
				words = slices.Clone(words)
				words[i] = &syntax.Word{Parts: slices.Clone(words[i].Parts)}
				words[i].Parts[j] = &syntax.Lit{Value: strings.ReplaceAll(literal.Value, "{", `\{`)}
			}
		}
	}
	return words
}

func (sh *shell) literal(word *syntax.Word) string {
	value, err := expand.Literal(sh.config(), word)
	sh.check(err)
	return value
}

func (sh *shell) arithmetic(expression syntax.ArithmExpr) int {
	value, err := expand.Arithm(sh.config(), expression)
	sh.check(err)
	return value
}

func (sh *shell) matches(value string, word *syntax.Word) bool {
	glob, err := expand.Pattern(sh.config(), word)
	sh.check(err)
	return Match(glob, value)
}

// Match reports whether text matches a shell pattern. A malformed pattern matches only itself.
func Match(glob, text string) bool {
	expression, err := pattern.Regexp(glob, pattern.EntireString)
	if err != nil {
		return glob == text
	}
	matched, _ := regexp.MatchString(expression, text)
	return matched
}

func (sh *shell) substitute(w io.Writer, substitution *syntax.CmdSubst) error {
	reader, writer := proc.NewPipe(sh.p.Machine.Tasks)
	defer reader.Release()
	streams := sh.p.Streams
	streams[1] = writer
	child := sh.fork(streams, func(sub *shell) {
		if stmts := substitution.Stmts; len(stmts) == 1 && stmts[0].Cmd == nil && len(stmts[0].Redirs) == 1 { // $(<file)
			if sub.redirect(stmts[0].Redirs[0]) {
				_, _ = io.Copy(sub.p.Stdout, sub.p.Stdin)
			}
			return
		}
		sub.options["errexit"] = sub.options["errexit"] && sub.dialect == dash
		sub.stmts(substitution.Stmts, true)
	})
	if writer.Release(); child == nil {
		return proc.ErrTooManyProcesses
	}
	copied, err := io.Copy(w, io.LimitReader(reader.Reader, maxValue+1))
	if copied > maxValue {
		return errTooLarge
	}
	sh.substituted, _ = sh.p.Wait(child)
	return err
}

// substituteProcess is <(...). Its output is put in a file, which lasts as long as the shell, because a program of
// the host could not open a simulated pipe.
func (sh *shell) substituteProcess(substitution *syntax.ProcSubst) (string, error) {
	if substitution.Op != syntax.CmdIn {
		return "", errors.New("starkube does not simulate >(...)")
	}
	var output strings.Builder
	if err := sh.substitute(&output, &syntax.CmdSubst{Stmts: substitution.Stmts}); err != nil {
		return "", err
	}
	name, err := sh.p.TempName("substitution")
	if err == nil {
		err = sh.p.WriteFile(name, []byte(output.String()))
	}
	if err != nil {
		return "", fmt.Errorf("cannot make a file for <(...): %s", files.Reason(err))
	}
	sh.p.AtExit(func() { _ = sh.p.Machine.Files.Remove(name) })
	return name, nil
}

func (sh *shell) readDir(dir string) (entries []fs.DirEntry, err error) {
	names, err := sh.p.Machine.Files.ReadDir(sh.p.Path(dir))
	if errors.Is(err, fs.ErrPermission) {
		return nil, nil
	}
	for _, name := range names {
		if info, err := sh.p.Machine.Files.Lstat(sh.p.Path(path.Join(dir, name))); err == nil {
			entries = append(entries, fs.FileInfoToDirEntry(fileInfo{name, info}))
		}
	}
	return entries, err
}

type fileInfo struct {
	name string
	info files.Info
}

func (f fileInfo) Name() string       { return f.name }
func (f fileInfo) Size() int64        { return f.info.Size }
func (f fileInfo) Mode() fs.FileMode  { return f.info.Mode }
func (f fileInfo) ModTime() time.Time { return f.info.ModTime }
func (f fileInfo) IsDir() bool        { return f.info.Mode.IsDir() }
func (f fileInfo) Sys() any           { return nil }
