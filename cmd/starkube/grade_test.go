package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkGrade grades a class of 100, in all three forms.
func BenchmarkGrade(b *testing.B) {
	forms := [][2]string{
		{".sh", "kubectl expose deployment web --port=8080 --target-port=80"},
		{".star", `expose("deploy/web", 8080, target_port=80)`},
		{".yaml", "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 8080, targetPort: 80}]}}"},
	}
	dir, args := b.TempDir(), []string{"grade", "service"}
	for i := range 100 {
		form := forms[i%len(forms)]
		args = append(args, filepath.Join(dir, fmt.Sprint(i, form[0])))
		writeFile(b, args[len(args)-1], form[1])
	}
	for b.Loop() {
		if out, err := starkube(b, args...).Output(); !strings.Contains(string(out), "100 of 100 have full marks") {
			b.Fatalf("%v\n%s", err, out)
		}
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/class")
}
