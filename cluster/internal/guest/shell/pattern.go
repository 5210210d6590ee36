package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// compile turns a pattern into a regular expression, with text before and after it. A malformed pattern matches only itself.
func compile(before, glob, after string, mode pattern.Mode) *regexp.Regexp {
	if expression, err := pattern.Regexp(glob, mode); err == nil {
		if compiled, err := regexp.Compile("(?s)" + before + "(" + expression + ")" + after); err == nil {
			return compiled
		}
	}
	compiled, err := regexp.Compile("(?s)" + before + "(" + regexp.QuoteMeta(strings.ToValidUTF8(glob, "\uFFFD")) + ")" + after)
	if err != nil { // it is too large, and matches nothing
		return regexp.MustCompile(`(\b\B)`)
	}
	return compiled
}

// Match reports whether text matches a shell pattern.
func Match(glob, text string) bool { return compile("^", glob, "$", 0).MatchString(text) }

func (sh *shell) patternMode() (mode pattern.Mode) {
	if sh.dialect == bash {
		mode = pattern.ExtendedOperators
	}
	if sh.options["nocasematch"] {
		mode |= pattern.NoGlobCase
	}
	return mode
}

func (sh *shell) matches(value string, word *syntax.Word) bool {
	return compile("^", sh.pattern(word), "$", sh.patternMode()).MatchString(value)
}

// glob returns the names of the files that a field matches, or else its text.
func (sh *shell) glob(field []piece) []string {
	text := joined(field)
	mayBePattern := func(each piece) bool { return each.kind != quoted && strings.ContainsAny(each.text, "*?[(") }
	if sh.options["noglob"] || !slices.ContainsFunc(field, mayBePattern) {
		return []string{text}
	}
	glob := joinedWith(field, quotePattern)
	if !sh.isPattern(glob) {
		return []string{text}
	}
	names := sh.matchingFiles("", glob)
	if len(names) == 0 && !sh.options["nullglob"] {
		return []string{text}
	}
	slices.Sort(names)
	return names
}

func quotePattern(text string) string { return patternQuoter.Replace(text) }

var patternQuoter = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "(", `\(`, ")", `\)`, "|", `\|`)

func (sh *shell) isPattern(glob string) bool {
	return pattern.HasMeta(glob, 0) || sh.options["extglob"] && strings.Contains(glob, "(")
}

// matchingFiles follows a pattern down from dir, which is empty or ends in a slash.
func (sh *shell) matchingFiles(dir, glob string) (names []string) {
	first, rest, more := strings.Cut(glob, "/")
	candidates := []string{withoutEscapes(first, `\*?[]()|`)}
	if sh.isPattern(first) {
		entries, _ := sh.p.Machine.Files.ReadDir(sh.p.Path(dir + "."))
		expression := compile("^", first, "$", sh.patternMode())
		candidates = slices.DeleteFunc(entries, func(name string) bool {
			return name[0] == '.' && first[0] != '.' && !sh.options["dotglob"] || !expression.MatchString(name)
		})
	}
	isDeep := first == "**" && sh.options["globstar"]
	if isDeep && more {
		names = sh.matchingFiles(dir, rest)
	}
	for _, name := range candidates {
		info, err := sh.p.Machine.Files.Lstat(sh.p.Path(dir + name))
		switch {
		case sh.p.Spend(1) != nil:
			return nil
		case more && !isDeep:
			names = append(names, sh.matchingFiles(dir+name+"/", rest)...)
		case !more && err == nil && (name != "" || sh.isFolder(dir)):
			names = append(names, dir+name)
		}
		if isDeep && info.Mode.IsDir() {
			names = append(names, sh.matchingFiles(dir+name+"/", glob)...)
		}
	}
	return names
}

func (sh *shell) isFolder(name string) bool {
	info, _ := sh.p.Stat(name)
	return info.Mode.IsDir()
}
