package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// answer is what a command gave, as masked lines.
type answer struct {
	lines   []string
	refused bool
	// unanswered is set if the request failed to get any response.
	unanswered bool
}

func failure(err error) answer { return answer{lines: []string{mask(err.Error())}, refused: true} }

func (a answer) equal(b answer) bool { return slices.Equal(a.lines, b.lines) }

func (r response) answer() answer {
	a := answer{lines: []string{fmt.Sprint("HTTP ", r.code)}, refused: r.failed(), unanswered: r.code == 0}
	for _, warning := range r.warnings {
		a.lines = append(a.lines, mask("Warning: "+warning))
	}
	if !a.refused {
		a.lines = append(a.lines, fieldLines(r.body, r.running)...)
		return a
	}
	message, _ := r.body["message"].(string)
	if heading, _, invalid := strings.Cut(message, " is invalid: "); invalid && len(objectsAt(r.body, "details", "causes")) > 0 {
		// The rest of the message is made of the causes, each once. kubectl prints them in the same way.
		message = heading + " is invalid"
		var causes []string
		for _, cause := range objectsAt(r.body, "details", "causes") {
			if line := fmt.Sprintf("\n%v: %v", cause["field"], cause["message"]); !slices.Contains(causes, line) {
				causes = append(causes, line)
			}
		}
		message += strings.Join(causes, "")
	}
	a.lines = append(a.lines, strings.Split(mask(message), "\n")...)
	return a
}

// fieldLines has a line of ".path=value" for each scalar and empty collection in an object.
func fieldLines(obj map[string]any, running bool) (lines []string) {
	var walk func(path string, value any)
	walk = func(path string, value any) {
		if path == ".metadata.resourceVersion" || running && unsettledField.MatchString(path) {
			return
		}
		fields, _ := value.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			walk(path+"."+name, fields[name])
		}
		items, _ := value.([]any)
		for i, item := range items {
			if entry, ok := item.(map[string]any); ok && path == ".metadata.managedFields" { // their order goes by the second
				walk(fmt.Sprintf("%s[%v %v]", path, entry["manager"], entry["operation"]), item)
			} else {
				walk(fmt.Sprintf("%s[%d]", path, i), item)
			}
		}
		if len(fields)+len(items) == 0 {
			lines = append(lines, mask(path+"="+encode(value)))
		}
	}
	walk("", obj)
	slices.Sort(lines)
	return lines
}

const generated = `[bcdfghjklmnpqrstvwxz2456789]`

// masks hide what differs from one real cluster, or one run, to the next.
var masks = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`), "<uid>"},
	{regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| \+0000 UTC)|\w{3}, \d\d \w{3} \d{4} [\d:]{8} \S+`), "<time>"},
	{regexp.MustCompile(`\b(10\.(96|244)|172\.18)\.\d+\.\d+`), "<ip>"},
	{regexp.MustCompile(`(?i)(resourceVersion[\\": ]+)\d+`), "$1<version>"},
	{regexp.MustCompile(`\b3[0-2]\d{3}\b`), "<port>"},
	{regexp.MustCompile(`(web-|hash[=:"\\ ]+)` + generated + `{6,10}\b`), "$1<hash>"},
	{regexp.MustCompile(`-` + generated + `{5}(\b|_)`), "-<id>$1"},
	{regexp.MustCompile(`(restartCount=|Restart Count: |Restarts \(0\): |back-off )[1-9]\w*`), "$1<some>"},
	{regexp.MustCompile(`lab-worker2`), "lab-worker"},
	{regexp.MustCompile(`\b[0-9a-f]{64}\b`), "<digest>"},
}

var (
	age = regexp.MustCompile(`\b(\d+[dhm])?\d+(\.\d+)?(ms|s|m\b ago|d)\b`)
	// unsettledField matches what is not compared when controllers run. A real node reports any of the tags that an image
	// has, and whether endpoints have a trigger time depends on fractions of a second.
	unsettledField = regexp.MustCompile(`^\.metadata\.managedFields$|ontainerStatuses\[\d+\]\.image$|last-change-trigger-time$`)
	// incidentalEvent matches events that depend on what a real cluster did before, or on its races.
	incidentalEvent = regexp.MustCompile(`^Normal Pull(ing|ed) |the object has been modified|"kube-root-ca.crt" not found|failed to exec in container`)
)

func mask(text string) string {
	for _, m := range masks {
		text = m.pattern.ReplaceAllString(text, m.with)
	}
	return text
}

func maskAges(text string) string { return age.ReplaceAllString(text, "<age>") }

// difference lists the lines that only the real cluster gave, after "-", and those that only starkube gave, after "+".
func difference(theirs, ours answer) (lines []string) {
	if theirs.refused != ours.refused { // the fields of the accepted object would say nothing
		isField := func(line string) bool { return strings.HasPrefix(line, ".") }
		theirs.lines = slices.DeleteFunc(slices.Clone(theirs.lines), isField)
		ours.lines = slices.DeleteFunc(slices.Clone(ours.lines), isField)
	}
	extra := slices.Clone(ours.lines)
	for _, line := range theirs.lines {
		if i := slices.Index(extra, line); i >= 0 {
			extra = slices.Delete(extra, i, i+1)
		} else {
			lines = append(lines, "- "+line)
		}
	}
	for _, line := range extra {
		lines = append(lines, "+ "+line)
	}
	if len(lines) > 0 {
		return lines
	}
	for i, line := range theirs.lines {
		if line != ours.lines[i] {
			return []string{"- first: " + line, "+ first: " + ours.lines[i]}
		}
	}
	return nil
}

var particulars = regexp.MustCompile(`"(\\.|[^"\\])*"|\{.*\}|\[[^\]]*\]|-?\d+|(spec\.|jobTemplate\.|template\.)+`)

// signature is the same for differences that probably have one cause.
func signature(difference []string) string {
	for _, line := range difference {
		if !strings.Contains(line, " HTTP ") && !strings.HasSuffix(line, " is invalid") {
			return particulars.ReplaceAllString(line, "")
		}
	}
	return difference[0]
}
