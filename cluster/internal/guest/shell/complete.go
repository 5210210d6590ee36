package shell

import (
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/internal/prompt"
)

var (
	// selfCompleting are the tools that answer prompt.CompleteCommand.
	selfCompleting = []string{"kubectl", "k", "helm", "stern", "minikube"}
	// commandWords are the builtins and keywords that are worth offering.
	commandWords = strings.Fields("alias cd command declare eval exit export jobs read set shopt source time trap type " +
		"ulimit umask unalias unset wait complete pushd popd readonly hash mapfile : [[")
	// beforeCommand are the words after which another command starts.
	beforeCommand = strings.Fields("do then else if while until time watch xargs nohup env !")
)

// Complete returns the whole words that could replace the last word of a line. p is the shell's process meanwhile.
func (s *State) Complete(p *proc.Process, line string) []string { return s.on(p).complete(line) }

func (sh *shell) complete(line string) []string {
	last := prompt.LastWord(line)
	before := strings.TrimSuffix(line, last)
	words := strings.Fields(before[strings.LastIndexAny(before, "\n|;&(")+1:])
	for len(words) > 0 && slices.Contains(beforeCommand, words[0]) {
		words = words[1:]
	}
	var candidates []string
	switch {
	case strings.HasPrefix(last, "$"):
		for name := range sh.all() {
			candidates = append(candidates, "$"+name)
		}
	case len(words) == 0 && !strings.Contains(last, "/"):
		candidates = sh.commandNames()
	case len(words) > 0 && !strings.ContainsAny(before, "<>"):
		candidates = sh.askTool(append(words, last))
	}
	candidates = prompt.Starting(last, candidates)
	if len(candidates) == 0 && (len(words) > 0 || strings.Contains(last, "/")) {
		return prompt.Starting(last, sh.fileNames(last))
	}
	return candidates
}

func (sh *shell) commandNames() []string {
	names := slices.Concat(commandWords, slices.Collect(maps.Keys(sh.functions)), slices.Collect(maps.Keys(sh.aliases)))
	if sh.p.Machine.ProgramNames != nil {
		return append(names, sh.p.Machine.ProgramNames()...)
	}
	for dir := range strings.SplitSeq(sh.get("PATH"), ":") {
		found, _ := sh.p.Machine.Files.ReadDir(dir)
		names = append(names, found...)
	}
	return names
}

// askTool lets a tool complete its own command line.
func (sh *shell) askTool(words []string) []string {
	if alias := strings.Fields(sh.aliases[words[0]]); len(alias) > 0 {
		words = append(alias, words[1:]...)
	}
	if !slices.Contains(selfCompleting, words[0]) || sh.p.Machine.Provides == nil || !sh.p.Machine.Provides(words[0]) {
		return nil
	}
	defer func(status int) { sh.status = status }(sh.status)
	var output strings.Builder
	sh.await(sh.fork(proc.Streams{1: {Writer: &output}, 2: {Writer: io.Discard}}, func(sub *shell) {
		sub.start(slices.Concat(words[:1], []string{prompt.CompleteCommand}, words[1:]), true)
	}))
	return prompt.ParseCompletions(output.String(), words[len(words)-1])
}

// fileNames lists the folder that a word leads into, which may stand after --flag=.
func (sh *shell) fileNames(word string) (names []string) {
	flag := word[:strings.LastIndex(word, "=")+1]
	dir, base := path.Split(word[len(flag):])
	actual := sh.p.Path(dir + ".")
	if rest, inHome := strings.CutPrefix(dir, "~/"); inHome {
		actual = path.Join(sh.get("HOME"), rest)
	}
	entries, _ := sh.p.Machine.Files.ReadDir(path.Clean(actual))
	for _, name := range prompt.Starting(base, entries) {
		if base == "" && strings.HasPrefix(name, ".") {
			continue
		}
		if info, err := sh.p.Stat(path.Join(actual, name)); err == nil && info.Mode.IsDir() {
			name += "/"
		}
		names = append(names, flag+dir+name)
	}
	return names
}
