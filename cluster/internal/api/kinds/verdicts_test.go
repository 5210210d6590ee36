package kinds_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/httpapi"
)

var record = flag.String("record", "", "rewrite the verdicts with those of the disposable cluster in this `kubeconfig`")

// TestVerdicts replays the requests in testdata, and expects the answers that Kubernetes 1.34 gave.
// testdata/README.md has the format, and how to record.
func TestVerdicts(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no verdicts found: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txt"), func(t *testing.T) {
			t.Parallel()
			replay(t, file)
		})
	}
}

func replay(t *testing.T, file string) {
	s := newSession(t, serverConfig(t))
	var recorded bytes.Buffer
	asked, wrong := 0, 0
	for _, step := range readSteps(t, file) {
		got := s.perform(step.request)
		fmt.Fprintln(&recorded, step.request)
		for _, line := range got {
			fmt.Fprintln(&recorded, "\t"+line)
		}
		if len(got) > 0 {
			asked++
		}
		if *record == "" && !slices.Equal(got, step.verdict) {
			wrong++
			t.Errorf("%s:%d: %s\nreal: %s\nours: %s", file, step.line, step.request, strings.Join(step.verdict, "\n      "), strings.Join(got, "\n      "))
		}
	}
	t.Logf("%d of %d verdicts match", asked-wrong, asked)
	if *record != "" {
		must(t, os.WriteFile(file, recorded.Bytes(), 0o644))
	}
}

func serverConfig(t *testing.T) *rest.Config {
	if *record != "" {
		config, err := clientcmd.BuildConfigFromFlags("", *record)
		must(t, err)
		return config
	}
	c, err := cluster.New()
	must(t, err)
	t.Cleanup(c.Close)
	return httpapi.Config(c)
}

type step struct {
	line    int
	request string
	verdict []string
}

func readSteps(t *testing.T, file string) (steps []step) {
	text, err := os.ReadFile(file)
	must(t, err)
	for i, line := range strings.Split(strings.TrimSuffix(string(text), "\n"), "\n") {
		if verdict, ok := strings.CutPrefix(line, "\t"); ok {
			steps[len(steps)-1].verdict = append(steps[len(steps)-1].verdict, verdict)
		} else {
			steps = append(steps, step{line: i + 1, request: line})
		}
	}
	return steps
}

func parse(t *testing.T, text string) (value map[string]any) {
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value
}

// changed returns a copy of value with change merged in at the path. As in a merge patch, null removes a field.
func changed(value any, path []string, change any) any {
	if list, ok := value.([]any); ok && len(path) > 0 {
		i, _ := strconv.Atoi(path[0])
		list = slices.Clone(list)
		list[i] = changed(list[i], path[1:], change)
		return list
	}
	fields := map[string]any{}
	old, _ := value.(map[string]any)
	maps.Copy(fields, old)
	if len(path) > 0 {
		fields[path[0]] = changed(old[path[0]], path[1:], change)
		return fields
	}
	changes, ok := change.(map[string]any)
	if !ok {
		return change
	}
	for name, change := range changes {
		if fields[name] = changed(old[name], nil, change); change == nil {
			delete(fields, name)
		}
	}
	return fields
}

// leaves adds to into every scalar and empty collection below value, as JSON, by path.
func leaves(into map[string]string, path string, value any) map[string]string {
	fields, _ := value.(map[string]any)
	for name, field := range fields {
		leaves(into, strings.TrimPrefix(path+"."+name, "."), field)
	}
	items, _ := value.([]any)
	for i, item := range items {
		leaves(into, path+"."+strconv.Itoa(i), item)
	}
	if len(fields)+len(items) == 0 && !bookkeeping.MatchString(path) {
		text, _ := json.Marshal(value)
		into[path] = string(text)
	}
	return into
}

var (
	bookkeeping = regexp.MustCompile(`^metadata$|^metadata\.(uid|resourceVersion|namespace|managedFields)|[cC]reationTimestamp$`)
	arbitrary   = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}|\b10\.96\.\d+\.\d+\b|kube-api-access-\w{5}|\d{4}-\d\d-\d\dT[\d:]{8}Z`)
	nodePort    = regexp.MustCompile(`([nN]odePort=)\d+$`)
)

// edits lists what the server set in an object, and what it dropped.
func edits(sent, returned map[string]any) (lines []string) {
	before, after := leaves(map[string]string{}, "", sent), leaves(map[string]string{}, "", returned)
	for path, value := range after {
		if before[path] != value {
			lines = append(lines, nodePort.ReplaceAllString(path+"="+value, "$1*"))
		}
	}
	for path, value := range before {
		if _, kept := after[path]; !kept && value != "{}" {
			lines = append(lines, path+" dropped")
		}
	}
	slices.Sort(lines)
	return masked(lines)
}

func masked(lines []string) []string {
	for i, line := range lines {
		lines[i] = arbitrary.ReplaceAllString(line, "*")
	}
	return lines
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
