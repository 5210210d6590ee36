package check

// Choice checks a group of fields of which only one may be set.
type Choice struct {
	at      At
	tooMany string
	made    bool
}

// Choose starts a choice among the fields here. Each after the first that is set is refused with tooMany.
func (at At) Choose(tooMany string) Choice { return Choice{at: at, tooMany: tooMany} }

// Takes reports whether this field is the one chosen, and so should be checked.
func (c *Choice) Takes(name string, set bool) bool {
	if set && c.made {
		c.at.In(name).Forbidden(c.tooMany)
		return false
	}
	c.made = c.made || set
	return set
}

// Require reports that no field was set, if so.
func (c *Choice) Require(detail string) {
	if !c.made {
		c.at.Required(detail)
	}
}

// CountSet counts the fields that are set.
func CountSet(set ...bool) int {
	count := 0
	for _, isSet := range set {
		if isSet {
			count++
		}
	}
	return count
}
