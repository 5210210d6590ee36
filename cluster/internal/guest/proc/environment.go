package proc

import (
	"slices"
	"strings"

	"github.com/starkube/starkube/internal/environ"
)

// DeferredEnv holds variables that are so many, and so seldom read, that processes share them and list them only when
// asked to. Its groups are ordered by their prefixes, and never change. A process's own variables hide these.
type DeferredEnv []*EnvGroup

// EnvGroup is NAME=value pairs whose names all start with a prefix and an underscore.
type EnvGroup struct {
	Prefix string
	Pairs  []string
}

// Find returns where the group with a prefix is, or would be.
func (d DeferredEnv) Find(prefix string) (index int, found bool) {
	return slices.BinarySearchFunc(d, prefix, func(g *EnvGroup, prefix string) int { return strings.Compare(g.Prefix, prefix) })
}

// Lookup returns the value of a variable.
func (d DeferredEnv) Lookup(name string) (value string, ok bool) {
	for end := range len(name) {
		if name[end] != '_' {
			continue
		}
		if i, found := d.Find(name[:end]); found {
			if value, ok := environ.Lookup(d[i].Pairs, name); ok {
				return value, true
			}
		}
	}
	return "", false
}

// After returns env, followed by the variables that it does not hide.
func (d DeferredEnv) After(env []string) []string {
	if len(d) == 0 {
		return env
	}
	all := slices.Clip(env)
	taken := map[string]bool{}
	for _, pair := range env {
		name, _, _ := strings.Cut(pair, "=")
		taken[name] = true
	}
	for _, group := range d {
		for _, pair := range group.Pairs {
			if name, _, _ := strings.Cut(pair, "="); !taken[name] {
				taken[name] = true
				all = append(all, pair)
			}
		}
	}
	return all
}

// LookupEnv returns the value of one of the command's variables.
func (c *Command) LookupEnv(name string) (value string, ok bool) {
	if value, ok := environ.Lookup(c.Env, name); ok {
		return value, true
	}
	if name == "HOSTNAME" && c.Hostname != "" {
		return c.Hostname, true
	}
	return c.Deferred.Lookup(name)
}

// Getenv returns a variable's value, or "".
func (c *Command) Getenv(name string) string {
	value, _ := c.LookupEnv(name)
	return value
}

// Environ returns all variables.
func (c *Command) Environ() []string { return c.Deferred.After(c.OwnEnv()) }

// OwnEnv returns the variables that are not deferred. It moves Hostname into Env, which may then be replaced.
func (c *Command) OwnEnv() []string {
	if _, hasOwn := environ.Lookup(c.Env, "HOSTNAME"); c.Hostname != "" && !hasOwn {
		c.Env = slices.Insert(slices.Clip(c.Env), min(len(c.Env), 1), "HOSTNAME="+c.Hostname)
	}
	c.Hostname = ""
	return c.Env
}
