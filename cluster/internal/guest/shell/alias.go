package shell

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// hasAliases is false in a container's bash, unless it prompts or is told otherwise.
func (sh *shell) hasAliases() bool {
	return sh.dialect != bash || sh.p.Machine.Interactive || sh.prompting || sh.options["expand_aliases"]
}

func (sh *shell) aliasOf(word *syntax.Word) (value string, ok bool) {
	if len(sh.aliases) == 0 || !sh.hasAliases() {
		return "", false
	}
	value, ok = sh.aliases[word.Lit()]
	return value, ok && !slices.Contains(sh.aliased, word.Lit())
}

func (sh *shell) isAlias(cmd *syntax.CallExpr) bool {
	if len(cmd.Args) == 0 {
		return false
	}
	_, ok := sh.aliasOf(cmd.Args[0])
	return ok
}

// callAlias reads the command again, with the alias replaced. After one that ends in a space, the next word may be one too.
func (sh *shell) callAlias(cmd *syntax.CallExpr) {
	var words []string
	if len(cmd.Assigns) > 0 {
		words = append(words, printed(&syntax.CallExpr{Assigns: cmd.Assigns}))
	}
	outer, replacing := sh.aliased, true
	for _, word := range cmd.Args {
		value, ok := sh.aliasOf(word)
		if replacing && ok {
			sh.aliased = append(sh.aliased, word.Lit())
		} else {
			value = printed(word)
		}
		replacing = replacing && ok && strings.HasSuffix(value, " ")
		words = append(words, value)
	}
	sh.sourceHere(strings.Join(words, " "))
	sh.aliased = outer
}

func (sh *shell) alias(args []string) (status int) {
	names := args[1:]
	if args[0] == "unalias" && slices.Contains(names, "-a") {
		clear(sh.aliases)
		return 0
	}
	if len(names) == 0 && args[0] == "alias" {
		names = slices.Sorted(maps.Keys(sh.aliases))
	}
	for _, arg := range names {
		name, value, defines := strings.Cut(arg, "=")
		old, exists := sh.aliases[name]
		switch {
		case defines:
			sh.aliases[name] = value
		case !exists && sh.dialect == bash:
			status = sh.complain(1, "%s: not found", name)
		case !exists:
			status = sh.mutter(1, "%s: %s not found", args[0], name)
		case args[0] == "unalias":
			delete(sh.aliases, name)
		default:
			sh.printf("%s%s=%s\n", sh.wording("", "", "alias "), name, sh.quoteAlways(old))
		}
	}
	return status
}
