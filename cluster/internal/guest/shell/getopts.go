package shell

import (
	"strconv"
	"strings"
)

// getopts reads the next option. Of a cluster such as -ab, the shell remembers how many letters it has read.
func (sh *shell) getopts(args []string) int {
	if len(args) < 3 {
		return sh.complain(2, "usage: getopts optstring var [arg]")
	}
	letters, silent := strings.CutPrefix(args[1], ":")
	words := sh.params
	if len(args) > 3 {
		words = args[3:]
	}
	index, _ := strconv.Atoi(sh.get("OPTIND"))
	index = max(index, 1)
	defer func() { sh.variables["OPTIND"] = text(strconv.Itoa(index)) }()
	if index > len(words) || len(words[index-1]) < 2 || words[index-1][0] != '-' || words[index-1] == "--" {
		if index <= len(words) && words[index-1] == "--" {
			index++
		}
		sh.set(args[2], "?")
		return 1
	}
	word := words[index-1]
	sh.lettersRead = sh.lettersRead%(len(word)-1) + 1
	option, value := word[sh.lettersRead:sh.lettersRead+1], word[sh.lettersRead+1:]
	takesValue := strings.Contains(letters, option+":")
	if value == "" || takesValue {
		index, sh.lettersRead = index+1, 0
	}
	problem := ""
	switch {
	case option == ":" || !strings.Contains(letters, option):
		problem, option, value = sh.wording("Illegal option -", "Illegal option -", sh.name+": illegal option -- ")+option, "?", option
	case !takesValue:
		value = ""
	case value == "" && index > len(words):
		problem = "No arg for -" + option + " option"
		if sh.dialect == bash {
			problem = sh.name + ": option requires an argument -- " + option
		}
		option, value = ":", option
	case value == "":
		value, index = words[index-1], index+1
	}
	if problem != "" && !silent {
		_, _ = sh.p.Stderr.Write([]byte(problem + "\n"))
		option, value = "?", ""
	}
	sh.set(args[2], option)
	sh.set("OPTARG", value)
	return 0
}
