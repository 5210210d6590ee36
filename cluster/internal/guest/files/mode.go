package files

import (
	"cmp"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// SpecialBits gives the number that chmod has for each of Go's special modes.
var SpecialBits = map[fs.FileMode]uint32{fs.ModeSetuid: 0o4000, fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000}

var (
	symbolicMode = regexp.MustCompile(`^([ugoa]*)([-+=])([rwxXst]*)$`)
	modeLetters  = map[rune]fs.FileMode{
		'u': 0o700 | fs.ModeSetuid, 'g': 0o070 | fs.ModeSetgid, 'o': 0o007 | fs.ModeSticky, 'a': ^fs.ModeType,
		'r': 0o444, 'w': 0o222, 'x': 0o111, 's': fs.ModeSetuid | fs.ModeSetgid, 't': fs.ModeSticky,
	}
)

// ChangeMode applies a mode as chmod takes it, such as 644 or u+x,go-w.
func ChangeMode(how string, mode fs.FileMode) (_ fs.FileMode, ok bool) {
	if bits, err := strconv.ParseUint(how, 8, 12); err == nil {
		mode = fs.FileMode(bits).Perm()
		for special, bit := range SpecialBits {
			if uint32(bits)&bit != 0 {
				mode |= special
			}
		}
		return mode, true
	}
	for clause := range strings.SplitSeq(how, ",") {
		parts := symbolicMode.FindStringSubmatch(clause)
		if parts == nil {
			return 0, false
		}
		who, what := modeOf(cmp.Or(parts[1], "a")), modeOf(parts[3])
		if strings.Contains(parts[3], "X") && mode&(fs.ModeDir|0o111) != 0 {
			what |= 0o111
		}
		switch parts[2] {
		case "+":
			mode |= who & what
		case "-":
			mode &^= who & what
		default:
			mode = mode&^who | who&what
		}
	}
	return mode &^ fs.ModeType, true
}

func modeOf(letters string) (mode fs.FileMode) {
	for _, letter := range letters {
		mode |= modeLetters[letter]
	}
	return mode
}

// Permits reports whether a file's mode gives the user an access, which is named by the bit for others.
func (u *User) Permits(info Info, access fs.FileMode) bool {
	switch {
	case u.Can(CapDACOverride):
		return true
	case u.UID == info.UID:
		access <<= 6
	case u.GID == info.GID || slices.Contains(u.Groups, info.GID):
		access <<= 3
	}
	return info.Mode&access == access
}
