package programs

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/shell"
)

// criterion is a test or an action of find.
type criterion func(name string, info files.Info) bool

// finder is find's expression, without parentheses: alternatives, each of criteria that must all hold.
type finder struct {
	p                   *proc.Process
	alternatives        [][]criterion
	shallowest, deepest int
	acts                bool
	// doomed is deleted at the end, deepest first.
	doomed []string
}

func find(p *proc.Process) int {
	args, s := p.Args[1:], &finder{p: p, deepest: 999, alternatives: [][]criterion{nil}}
	followsLinks := len(args) > 0 && args[0] == "-L"
	if followsLinks {
		args = args[1:]
	}
	count := slices.IndexFunc(append(slices.Clip(args), "-"), func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "!" || arg == "(" })
	if unknown := s.read(args[count:]); unknown != "" {
		return p.Failf("%s is unknown or incomplete, or starkube does not simulate it", unknown)
	}
	var visit func(name string, info files.Info, depth int) bool
	visit = func(name string, info files.Info, depth int) bool {
		var entries []string
		if followsLinks && info.Target != "" {
			if target, err := p.Stat(name); err == nil {
				info = target
				entries, _ = p.Machine.Files.ReadDir(p.Path(name))
			}
		}
		if depth >= s.shallowest && s.holds(name, info) && !s.acts {
			printLines(p, name)
		}
		for _, entry := range entries {
			if depth < s.deepest {
				walk(p, name+"/"+entry, depth+1, visit)
			}
		}
		return depth < s.deepest
	}
	status := eachOperand(p, append(args[:count:count], ".")[:max(count, 1)], func(root string) int { return walk(p, root, 0, visit) })
	for _, name := range slices.Backward(s.doomed) {
		if err := p.Machine.Files.Remove(p.Path(name)); err != nil {
			status = failOn(p, name, err)
		}
	}
	return status
}

func (s *finder) holds(name string, info files.Info) bool {
	return slices.ContainsFunc(s.alternatives, func(all []criterion) bool {
		return !slices.ContainsFunc(all, func(c criterion) bool { return !c(name, info) })
	})
}

// read returns the argument that it cannot make sense of, if any.
func (s *finder) read(args []string) (unknown string) {
	for negated := false; len(args) > 0; {
		word, used := args[0], 1
		var c criterion
		switch word {
		case "!", "-not":
			negated = !negated
		case "-a", "-and":
		case "-o", "-or":
			s.alternatives = append(s.alternatives, nil)
		default:
			if c, used = s.action(args); c == nil && len(args) > 1 {
				c, used = s.test(word, args[1]), 2
			}
			if c == nil {
				return word
			}
			wanted, last := !negated, &s.alternatives[len(s.alternatives)-1]
			*last, negated = append(*last, func(name string, info files.Info) bool { return c(name, info) == wanted }), false
		}
		args = args[used:]
	}
	return ""
}

func (s *finder) action(args []string) (c criterion, used int) {
	switch end := slices.IndexFunc(args, func(arg string) bool { return arg == ";" || arg == "+" }); {
	case args[0] == "-print" || args[0] == "-print0":
		c, used = func(name string, _ files.Info) bool {
			_, err := s.p.Stdout.Write([]byte(name + cmp.Or(strings.Repeat("\x00", strings.Count(args[0], "0")), "\n")))
			return err == nil
		}, 1
	case args[0] == "-delete":
		c, used = func(name string, _ files.Info) bool {
			s.doomed = append(s.doomed, name)
			return true
		}, 1
	case args[0] == "-exec" && end > 1:
		c, used = func(name string, _ files.Info) bool { return s.run(args[1:end], name) }, end+1
	}
	s.acts = s.acts || c != nil
	return c, used
}

func (s *finder) run(template []string, name string) bool {
	args := slices.Clone(template)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "{}", name)
	}
	child, status := spawn(s.p, args)
	if child != nil {
		status, _ = s.p.Wait(child)
	}
	return status == 0
}

func (s *finder) test(word, value string) criterion {
	number, _ := strconv.Atoi(strings.TrimLeft(value, "+-"))
	isOfAge := func(unit time.Duration) criterion {
		return func(_ string, info files.Info) bool {
			return cmp.Compare(int(s.p.Machine.Now().Sub(info.ModTime)/unit), number) == strings.Count(value, "+")-strings.Count(value, "-")
		}
	}
	switch word {
	case "-maxdepth":
		s.deepest = number
	case "-mindepth":
		s.shallowest = number
	case "-name":
		return func(name string, _ files.Info) bool { return shell.Match(value, path.Base(name)) }
	case "-iname":
		return func(name string, _ files.Info) bool {
			return shell.Match(strings.ToLower(value), strings.ToLower(path.Base(name)))
		}
	case "-path":
		return func(name string, _ files.Info) bool { return shell.Match(value, name) }
	case "-type":
		return func(_ string, info files.Info) bool {
			return strings.Replace(permissions(info.Mode)[:1], "-", "f", 1) == value
		}
	case "-user":
		return func(_ string, info files.Info) bool {
			return value == strconv.FormatInt(info.UID, 10) || value == s.p.UserName(info.UID, "")
		}
	case "-mmin":
		return isOfAge(time.Minute)
	case "-mtime":
		return isOfAge(24 * time.Hour)
	default:
		return nil
	}
	return func(string, files.Info) bool { return true }
}
