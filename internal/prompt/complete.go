package prompt

import (
	"slices"
	"strconv"
	"strings"
)

// CompleteCommand is the hidden command with which a program built on cobra lists completions.
const CompleteCommand = "__completeNoDesc"

// onlyFiles holds cobra's directives that make the listed words a filter for file names.
const onlyFiles = 8 | 16

// ParseCompletions turns the output of CompleteCommand into whole words that could replace last.
func ParseCompletions(output, last string) (candidates []string) {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	directive, err := strconv.Atoi(strings.TrimPrefix(lines[len(lines)-1], ":"))
	if err != nil || directive&onlyFiles != 0 {
		return nil
	}
	flag := ""
	if name, _, ok := strings.Cut(last, "="); ok && strings.HasPrefix(last, "-") {
		flag = name + "="
	}
	for _, line := range lines[:len(lines)-1] {
		candidates = append(candidates, flag+line)
	}
	return Starting(last, candidates)
}

// Starting returns, in order and once each, the candidates that start with word.
func Starting(word string, candidates []string) []string {
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(c string) bool { return !strings.HasPrefix(c, word) })
	slices.Sort(candidates)
	return slices.Compact(candidates)
}

// CompleteWord adapts a shell's candidates for the last word of a line to [Prompt.Complete]. A single candidate gets
// a space after it, unless more of the word has to follow.
func CompleteWord(line string, candidates []string) (word string, _ []string) {
	word = LastWord(line)
	candidates = Starting(word, candidates)
	if len(candidates) == 1 && strings.TrimRight(candidates[0], "/=.") == candidates[0] {
		candidates[0] += " "
	}
	return word, candidates
}

// LastWord is the word that a shell line ends with, which is empty after a space.
func LastWord(line string) string { return line[strings.LastIndexAny(line, " \t\n|;&(<>")+1:] }
