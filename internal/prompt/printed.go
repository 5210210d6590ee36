package prompt

import (
	"regexp"
	"strings"
)

// printed matches the prompts that tutorials print before a command, other than a lone #, which is also a comment.
var printed = regexp.MustCompile(`^(?:` + strings.Join([]string{
	`[$%>❯➜»λ] `,                                 // $ ls
	`(?:\([\w.-]+\) )?[\w.-]+@[\w.-]+:\S*[$#] ?`, // root@master:~/lab# ls
	`[\w.-]+@[\w.-]+ \S+ [%$] `,                  // ann@laptop lab % ls
	`\[[\w.-]+@[^\]]+\] ?[$#] ?`,                 // [root@master ~]# ls
	`[\w.-]+(?::[~/]\S*)? ?\$ `,                  // controlplane $ ls
	`[~/]\S* [$#] `,                              // / # ls
	`PS [A-Z]:\\[^>]*> ?`,                        // PS C:\lab> ls
}, "|") + `)`)

// CutPrinted takes a tutorial's prompt off the start of a pasted line, and reports whether there was one.
func CutPrinted(line string) (command string, found bool) {
	mark := printed.FindString(line)
	return line[len(mark):], mark != ""
}

// WithoutPrinted is CutPrinted for a line that is known to be shell, where a command such as `echo $ 1` or `> file`
// must not be taken for a prompt.
func WithoutPrinted(line string) string {
	command, _ := CutPrinted(line)
	if mark := line[:len(line)-len(command)]; mark == "$ " || mark == "% " || strings.ContainsAny(mark, "@#:") {
		return command
	}
	return line
}
