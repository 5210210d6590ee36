package shell

import (
	"maps"
	"slices"
	"strings"
)

var (
	// optionLetters includes the flags that a shell is started with, under their own letters.
	optionLetters = map[rune]string{
		'a': "allexport", 'b': "notify", 'e': "errexit", 'f': "noglob", 'h': "hashall", 'm': "monitor", 'n': "noexec",
		'u': "nounset", 'v': "verbose", 'x': "xtrace", 'B': "braceexpand", 'C': "noclobber", 'E': "errtrace", 'H': "histexpand",
		'T': "functrace", 'c': "c", 'i': "i", 's': "s", 'l': "l",
	}
	commonOptions = "allexport notify errexit noglob monitor noexec nounset verbose xtrace noclobber ignoreeof vi "
	// optionNames is indexed by dialect.
	optionNames = [...][]string{
		ash:  strings.Fields(commonOptions + "pipefail errtrace"),
		dash: strings.Fields(commonOptions + "emacs"),
		bash: strings.Fields(commonOptions + "pipefail errtrace emacs posix history hashall braceexpand histexpand functrace"),
	}
)

// setOptions takes the options at the start of args, and returns the rest. If it fails, it has said why.
func (sh *shell) setOptions(args []string) (rest []string, ok bool) {
	for len(args) > 0 && len(args[0]) > 1 && strings.ContainsRune("-+", rune(args[0][0])) {
		sign, letters := args[0][0], args[0][1:]
		args = args[1:]
		if letters == "-" {
			break
		}
		if slices.Contains([]string{"-login", "-norc", "-noprofile"}, letters) {
			continue
		}
		for _, letter := range letters {
			name := optionLetters[letter]
			if letter == 'E' && sh.dialect == dash {
				name = "emacs"
			}
			switch {
			case letter == 'o' && len(args) == 0:
				sh.listOptions()
			case letter == 'o' && !slices.Contains(optionNames[sh.dialect], args[0]):
				sh.refuseOption(sign, args[0])
				return nil, false
			case letter == 'o':
				sh.options[args[0]] = sign == '-'
				args = args[1:]
			case len(name) == 1 || slices.Contains(optionNames[sh.dialect], name):
				sh.options[name] = sign == '-'
			default:
				sh.misuse(2, sh.badOption(), letter)
				if sh.dialect == bash && sh.builtin == "set" {
					sh.mutter(2, "set: usage: set [-abefhkmnptuvxBCEHPT] [-o option-name] [--] [-] [arg ...]")
				}
				return nil, false
			}
		}
	}
	return args, true
}

func (sh *shell) refuseOption(sign byte, name string) {
	if sh.dialect == ash {
		sh.complain(1, "illegal option %co %s", sign, name)
		return
	}
	sh.misuse(2, sh.wording("", "Illegal option -o %s", "%s: invalid option name"), name)
}

func (sh *shell) listOptions() {
	for _, name := range slices.Sorted(slices.Values(optionNames[sh.dialect])) {
		state := "off"
		if sh.options[name] {
			state = "on"
		}
		sh.printf("%-15s\t%s\n", name, state)
	}
}

// optionFlags is $-.
func (sh *shell) optionFlags() (flags string) {
	for _, letter := range sh.wording("ubaCvxcsmife", "ubaCvxsmife", "abefhimuvxBCEcs") {
		if sh.options[optionLetters[letter]] || letter == 'i' && sh.prompting || letter == 'h' || letter == 'B' {
			flags += string(letter)
		}
	}
	return flags
}

func (sh *shell) setBuiltin(args []string) int {
	if len(args) == 1 {
		for _, name := range slices.Sorted(maps.Keys(sh.all())) {
			sh.printf("%s=%s\n", name, sh.quoteAlways(sh.get(name)))
		}
		return 0
	}
	rest, ok := sh.setOptions(args[1:])
	if !ok {
		return sh.status
	}
	if len(rest) > 0 || slices.Contains(args, "--") {
		sh.params = rest
	}
	return 0
}

func (sh *shell) shopt(args []string) (status int) {
	flags, names, ok := sh.flags(args, "suqo")
	if !ok {
		return 2
	}
	for _, name := range names {
		switch {
		case flags.has('s') || flags.has('u'):
			sh.options[name] = flags.has('s')
		case !sh.options[name]:
			status = 1
		}
	}
	return status
}
