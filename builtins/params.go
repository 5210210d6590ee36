package builtins

import (
	"fmt"
	"math"
	"strings"
	"time"

	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"
)

// param is one entry of a builtin's Params.
type param struct {
	name, fallback string
	keywordOnly    bool
}

func (b *Builtin) params() (params []param) {
	keywordOnly := false
	for entry := range strings.SplitSeq(b.Params, ", ") {
		if strings.HasPrefix(entry, "*") {
			keywordOnly = true
		} else if name, fallback, _ := strings.Cut(entry, "="); name != "" {
			params = append(params, param{name, fallback, keywordOnly})
		}
	}
	return params
}

func (b *Builtin) signature() string { return b.Name + "(" + b.Params + ")" }

// spelling is the name as starlark.UnpackArgs wants it.
func (p param) spelling() string {
	switch p.fallback {
	case "":
		return p.name
	case "None":
		return p.name + "??"
	}
	return p.name + "?"
}

// maxDuration keeps the clock far from where its arithmetic overflows.
const maxDuration = 100 * 365 * 24 * time.Hour

// duration is given as "90s", a number of seconds, or a time.duration.
type duration struct{ time.Duration }

func (d *duration) Unpack(v starlark.Value) (err error) {
	switch v := v.(type) {
	case starlark.String:
		if d.Duration, err = time.ParseDuration(string(v)); err != nil {
			return fmt.Errorf(`got %s, want a duration such as "90s", "10m" or "24h", or a number of seconds`, v)
		}
	case startime.Duration:
		d.Duration = time.Duration(v)
	default:
		seconds, ok := starlark.AsFloat(v)
		if !ok || math.IsNaN(seconds) {
			return fmt.Errorf(`got %s, want a duration such as "90s", or a number of seconds`, v.Type())
		}
		d.Duration = time.Duration(math.Round(max(-1, min(seconds, maxDuration.Seconds()+1)) * float64(time.Second)))
	}
	if d.Duration < 0 || d.Duration > maxDuration {
		return fmt.Errorf("got %s, want a duration between 0 and 100 years", v)
	}
	return nil
}

// selector is given as "app=web,tier!=db", or as a dict.
type selector string

func (s *selector) Unpack(v starlark.Value) error {
	if text, ok := v.(starlark.String); ok {
		*s = selector(text)
		return nil
	}
	var wanted pairs
	if err := wanted.Unpack(v); err != nil {
		return fmt.Errorf(`got %s, want a string such as "app=web", or a dict of strings`, v.Type())
	}
	terms := make([]string, len(wanted))
	for i, p := range wanted {
		if terms[i] = p.key + "=" + p.value; p.removed {
			terms[i] = "!" + p.key
		}
		if strings.Contains(terms[i], ",") {
			return fmt.Errorf("a label cannot hold a comma: %q", terms[i])
		}
	}
	*s = selector(strings.Join(terms, ","))
	return nil
}

// pairs is a dict of strings in the order it was written. None marks a key for removal.
type pairs []pair

type pair struct {
	key, value string
	removed    bool
}

func (p *pairs) Unpack(v starlark.Value) error {
	dict, ok := v.(starlark.IterableMapping)
	if !ok {
		return fmt.Errorf(`got %s, want a dict such as {"key": "value"}`, v.Type())
	}
	for _, item := range dict.Items() {
		key, keyOK := item[0].(starlark.String)
		text, valueOK := item[1].(starlark.String)
		if !keyOK || !valueOK && item[1] != starlark.None {
			return fmt.Errorf("got %s: %s, want strings; put it in quotes", item[0], item[1])
		}
		*p = append(*p, pair{string(key), string(text), !valueOK})
	}
	return nil
}

// toMap leaves out the keys that are marked for removal.
func (p pairs) toMap() map[string]string {
	kept := map[string]string{}
	for _, entry := range p {
		if !entry.removed {
			kept[entry.key] = entry.value
		}
	}
	return kept
}

// words returns the pairs as kubectl takes them: key=value, or key- for a removal.
func (p pairs) words() []string {
	words := make([]string, len(p))
	for i, entry := range p {
		if words[i] = entry.key + "=" + entry.value; entry.removed {
			words[i] = entry.key + "-"
		}
	}
	return words
}

// texts is a list of strings. One string is refused, since it is not clear where its words would end.
type texts []string

func (t *texts) Unpack(v starlark.Value) error {
	items, ok := v.(starlark.Iterable)
	if !ok {
		return fmt.Errorf("got %s, want a list of strings", v.Type())
	}
	for item := range starlark.Elements(items) {
		text, ok := item.(starlark.String)
		if !ok {
			return fmt.Errorf("got the %s %s in the list, want strings", item.Type(), item)
		}
		*t = append(*t, string(text))
	}
	return nil
}
