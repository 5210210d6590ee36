// Package environ reads lists of NAME=value pairs. Of two with one name, the later counts.
package environ

import "slices"

// Lookup returns a variable's value, and whether it is set.
func Lookup(pairs []string, name string) (value string, ok bool) {
	for _, pair := range slices.Backward(pairs) {
		if len(pair) > len(name) && pair[len(name)] == '=' && pair[:len(name)] == name {
			return pair[len(name)+1:], true
		}
	}
	return "", false
}

// Get returns a variable's value, or nothing.
func Get(pairs []string, name string) string {
	value, _ := Lookup(pairs, name)
	return value
}
