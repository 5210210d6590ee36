package profile

import (
	"bytes"
	"encoding/json"
	"strings"
)

// mark is added to a key to make it unknown. It is printable, so that quoting leaves it as it is.
const mark = "⟦later⟧"

// Hide misspells those keys in the JSON for obj that are fields the version does not know. Any decoder then treats them
// as it does every unknown field, in the same order and words, once Reveal has been applied to what it says.
func (p Profile) Hide(data []byte, obj any) []byte {
	fields := treeOf(obj)
	if len(fields) == 0 {
		return data
	}
	s := scanner{Decoder: json.NewDecoder(bytes.NewReader(data)), minor: p.Minor}
	// What is wrong with bad JSON is for the decoder proper to say.
	if !json.Valid(data) || s.value(branch{below: fields}) != nil {
		return data
	}
	var parts [][]byte
	var start int64
	for _, end := range s.keyEnds {
		parts = append(parts, data[start:end])
		start = end
	}
	return bytes.Join(append(parts, data[start:]), []byte(mark))
}

// Reveal restores the spelling of the fields that a message names.
func Reveal(message string) string { return strings.ReplaceAll(message, mark, "") }

type scanner struct {
	*json.Decoder
	minor int
	// keyEnds are the offsets of the closing quotes of the keys to hide.
	keyEnds []int64
}

// value reads the value of a field, or an item of it.
func (s *scanner) value(of branch) error {
	if len(of.below) == 0 {
		return s.Decode(new(json.RawMessage))
	}
	opening, err := s.Token()
	if _, nested := opening.(json.Delim); !nested {
		return err
	}
	for err == nil && s.More() {
		if opening == json.Delim('[') {
			err = s.value(of)
		} else {
			err = s.member(of)
		}
	}
	if err == nil {
		_, err = s.Token()
	}
	return err
}

func (s *scanner) member(of branch) error {
	key, err := s.Token()
	if err != nil {
		return err
	}
	if of.isMap {
		return s.value(branch{below: of.below})
	}
	name, _ := key.(string)
	field := of.below[name]
	if field.since > s.minor {
		s.keyEnds = append(s.keyEnds, s.InputOffset()-1)
		return s.value(branch{})
	}
	return s.value(field)
}
