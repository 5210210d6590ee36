package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

var (
	// optionLetters includes the flags that a shell is started with, under their own letters.
	optionLetters = map[rune]string{
		'a': "allexport", 'e': "errexit", 'f': "noglob", 'u': "nounset", 'x': "xtrace", 'v': "verbose", 'm': "monitor", 'E': "errtrace", 'h': "hashall",
		'c': "c", 'i': "i", 's': "s", 'l': "l",
	}
	otherOptions = []string{"pipefail", "posix", "vi", "emacs", "history"}
)

// setOptions takes the options at the start of args, and returns the rest.
func (sh *shell) setOptions(args []string) (rest []string, ok bool) {
	for len(args) > 0 && len(args[0]) > 1 && strings.ContainsRune("-+", rune(args[0][0])) {
		flags, on := args[0][1:], args[0][0] == '-'
		if args = args[1:]; flags == "-" {
			break
		}
		if slices.Contains([]string{"-login", "-norc", "-noprofile"}, flags) {
			continue
		}
		for _, letter := range flags {
			name, known := optionLetters[letter]
			if letter == 'o' && len(args) > 0 {
				name, args = args[0], args[1:]
				known = slices.Contains(otherOptions, name) && sh.dialect != dash
				for _, long := range optionLetters {
					known = known || long == name
				}
			}
			if !known {
				sh.fatal(2, "%s option -%s", sh.wording("illegal", "Illegal", "invalid"), strings.TrimSpace(string(letter)+" "+name))
				return nil, false
			}
			sh.options[name] = on
		}
	}
	return args, true
}

func (sh *shell) setBuiltin(args []string) int {
	switch {
	case args[0] == "shopt":
		for _, name := range args[min(2, len(args)):] {
			sh.options[name] = args[1] == "-s"
		}
	case len(args) == 1:
		sh.Each(func(name string, variable expand.Variable) bool {
			sh.printf("%s='%s'\n", name, variable.String())
			return true
		})
	default:
		rest, ok := sh.setOptions(args[1:])
		if !ok {
			return 2
		}
		if len(rest) > 0 || slices.Contains(args, "--") {
			sh.params = rest
		}
	}
	return 0
}
