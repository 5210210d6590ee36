// Package profile holds all that depends on the version of Kubernetes: what is reported, which APIs are served and
// deprecated, and which fields are known. Everything else behaves as the default version does.
package profile

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"

	"k8s.io/apimachinery/pkg/version"
)

// The minor versions whose APIs can be served. The newest is that of the Kubernetes libraries.
const (
	oldest = 19
	newest = 37
)

// Profile is the release v1.Minor.Patch.
type Profile struct{ Minor, Patch int }

// Default is the release whose behaviour is simulated.
func Default() Profile { return Profile{Minor: 34, Patch: 3} }

// Libraries is the release of the Go types, which is what a state saved without a version reports.
func Libraries() Profile { return Profile{Minor: newest, Patch: 2} }

var (
	versionPattern = regexp.MustCompile(`^v?1\.(\d{1,3})(?:\.(\d{1,3}))?$`)
	imagePattern   = regexp.MustCompile(`:v1\.(\d\d)(?:\.(\d{1,3}))?(?:$|[-+_@])`)
)

// Parse reads a version such as 1.28 or v1.28.3.
func Parse(text string) (Profile, error) {
	match := versionPattern.FindStringSubmatch(text)
	if match == nil {
		return Profile{}, fmt.Errorf("%q is not a version of Kubernetes such as 1.%d", text, Default().Minor)
	}
	p := fromDigits(match[1], match[2])
	if p.Minor != p.apiMinor() {
		return Profile{}, fmt.Errorf("starkube simulates Kubernetes 1.%d to 1.%d, not %s", oldest, newest, text)
	}
	return p, nil
}

// OfNodeImage reads the version in the tag of one of kind's node images. It is zero if the tag has none.
func OfNodeImage(image string) Profile {
	match := imagePattern.FindStringSubmatch(image)
	if match == nil {
		return Profile{}
	}
	return fromDigits(match[1], match[2])
}

func fromDigits(minor, patch string) Profile {
	var p Profile
	p.Minor, _ = strconv.Atoi(minor)
	p.Patch, _ = strconv.Atoi(cmp.Or(patch, "0"))
	if patch == "" && p.Minor == Default().Minor {
		return Default()
	}
	return p
}

// apiMinor is the nearest version whose APIs can be served, since a node image may name any.
func (p Profile) apiMinor() int { return min(max(p.Minor, oldest), newest) }

func (p Profile) String() string { return fmt.Sprintf("v1.%d.%d", p.Minor, p.Patch) }

// Info is the answer to /version. Nothing in it depends on the machine.
func (p Profile) Info() version.Info {
	info := version.Info{
		Major: "1", Minor: strconv.Itoa(p.Minor),
		GitVersion: p.String(), GitTreeState: "clean", Compiler: "gc", Platform: "linux/amd64",
	}
	if p.Minor >= 33 {
		info.EmulationMajor, info.EmulationMinor = "1", info.Minor
		info.MinCompatibilityMajor, info.MinCompatibilityMinor = "1", strconv.Itoa(p.Minor-1)
	}
	return info
}
