package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	yaml "go.yaml.in/yaml/v3"

	"github.com/starkube/starkube/internal/pasted"
)

// syntaxError places an error of kubectl's decoder, which counts lines from the start of each document.
func (s Source) syntaxError(text []byte, err error) error {
	problem := regexp.MustCompile(`line \d+: `).ReplaceAllString(err.Error(), "")
	_, again := documentNodes(text)
	line, advice := likelyCause(text, again)
	if advice != "" {
		problem += "; " + advice
	}
	return fmt.Errorf("%s: %s", s.at(line), problem)
}

// likelyCause returns the line of a parser's error, or a line near it that was badly pasted and what to do about that.
func likelyCause(text []byte, err error) (line int, advice string) {
	if match := regexp.MustCompile(`line (\d+): `).FindStringSubmatch(fmt.Sprint(err)); match != nil {
		line, _ = strconv.Atoi(match[1])
	}
	// The parser notices a fault up to a line before or after it, and gives no number for the first line.
	lines := strings.Split(string(text), "\n")
	harmless := regexp.MustCompile(`"[^"]*"|'[^']*'|(^|\s)#.*`)
	for i := max(line-2, 0); i < min(line+1, len(lines)); i++ {
		if strings.HasPrefix(strings.TrimLeft(lines[i], " "), "\t") {
			return i + 1, "indent with spaces, not tabs"
		}
		if advice := pasted.Advice(harmless.ReplaceAllString(lines[i], "")); advice != "" {
			return i + 1, advice
		}
	}
	return line, ""
}

// misread matches a plain scalar in which a pasted character stands for YAML's own: quotes around it, the dash of an
// item, or a space at its edge or after a colon or a dash. In the middle of a sentence they are only text.
var misread = sync.OnceValue(func() *regexp.Regexp {
	patterns := []string{
		`^[QUOTE][^QUOTE]*[QUOTE]$`, `^[QUOTE]\{.*[QUOTE]$`,
		`^[DASH]+([ SPACE]|$)`, `^[DASH]\pL[\w-]*(=|$)`,
		`^-?[SPACE]`, `^[\w./-]+:[SPACE]`, `[SPACE](#|$)`,
	}
	characters := strings.NewReplacer("QUOTE", pasted.Quotes, "DASH", pasted.Dashes, "SPACE", pasted.Spaces)
	return regexp.MustCompile(characters.Replace(strings.Join(patterns, "|")))
})

// PasteFaults returns "file:line: advice" for the places where pasted characters break a YAML text or change its meaning.
func (s Source) PasteFaults(text []byte) (faults []string) {
	suspect := func(r rune) bool { return r > unicode.MaxASCII || r == '`' || r == '\t' }
	if !bytes.ContainsFunc(text, suspect) {
		return nil
	}
	documents, err := documentNodes(text)
	if err != nil {
		if line, advice := likelyCause(text, err); advice != "" {
			return []string{s.at(line) + ": " + advice}
		}
		return nil
	}
	var visit func(node *yaml.Node)
	visit = func(node *yaml.Node) {
		if node.Kind == yaml.ScalarNode && node.Style == 0 {
			if match := misread().FindString(node.Value); match != "" {
				faults = append(faults, s.at(node.Line)+": "+pasted.Advice(match))
			}
		}
		for _, child := range node.Content {
			visit(child)
		}
	}
	for _, document := range documents {
		visit(document)
	}
	return slices.Compact(faults)
}
