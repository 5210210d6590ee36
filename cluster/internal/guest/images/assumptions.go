package images

import (
	"fmt"
	"slices"
)

// maxPerObject keeps a script that makes up names in a loop from filling the record.
const maxPerObject = 100

// Assumption is something that a run has taken on trust.
type Assumption struct {
	// Object is what it concerns, such as "deployment/web", and Namespace is that object's. Either may be empty.
	Namespace, Object string `json:",omitempty"`
	// Image is the image that it is about, as the pod gives it.
	Image string `json:",omitempty"`
	// Text says what was assumed. It names no pod, so that replicas share it.
	Text string
}

// Assume records an assumption once. A strict catalog returns an error instead, with which the caller must fail.
func (c *Catalog) Assume(a Assumption) error {
	if c.Strict {
		return fmt.Errorf("--strict-images refuses an assumption: %s", a.Text)
	}
	if c.recorded == nil {
		c.recorded = map[Assumption]int{}
		for _, loaded := range c.Assumptions {
			c.count(loaded)
		}
	}
	if c.recorded[a] == 0 && c.recorded[a.subject()] >= maxPerObject {
		a = a.subject()
		a.Text = fmt.Sprintf("only its first %d assumptions are listed", maxPerObject)
	}
	if c.recorded[a] == 0 {
		c.count(a)
		c.Assumptions = append(c.Assumptions, a)
	}
	return nil
}

// HasAssumed reports whether an assumption is on record.
func (c *Catalog) HasAssumed(a Assumption) bool { return slices.Contains(c.Assumptions, a) }

func (c *Catalog) count(a Assumption) {
	c.recorded[a]++
	c.recorded[a.subject()]++
}

func (a Assumption) subject() Assumption { return Assumption{Namespace: a.Namespace, Object: a.Object} }
