package grade

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/starkube/starkube/interp/learn"
)

const (
	// outOfMemory is the exit status of a child that is over its limit.
	outOfMemory = 3
	maxMessage  = 2000
)

// Child grades the submission on standard input in the working folder, and writes its row to standard output.
// It limits the whole process for good.
func Child(course *learn.Course, exercise string) error {
	var j job
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		return err
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	// The parent ends a slow child. This is for when the parent itself has been killed.
	time.AfterFunc(2*j.Time, func() { os.Exit(1) })
	if err := limitMemory(j.MemoryMiB << 20); err != nil {
		return err
	}
	graded, err := course.Grade(context.Background(), exercise, learn.Answer{Extension: j.Extension, Source: j.Source, Dir: dir, MaxSteps: j.Steps})
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(rowOf(graded, j.Limits))
}

func rowOf(graded learn.Graded, limits Limits) Row {
	row := Row{Status: passed, Score: graded.Score}
	for i, check := range row.Checks {
		if row.Checks[i].Reason = clipped(check.Reason); !check.Passed && row.Status == passed {
			row.Status, row.Message = failed, clipped(check.Claim+": "+check.Reason)
		}
	}
	if graded.Err != nil && strings.Contains(graded.Err.Error(), "computation cancelled: too many steps") {
		return Row{Status: steps, Message: fmt.Sprintf("it did not end within %d steps", limits.Steps)}
	} else if graded.Err != nil {
		row.Status, row.Message = faulty, clipped(graded.Err.Error())
	}
	return row
}

func clipped(text string) string { return fmt.Sprintf("%.*s", maxMessage, text) }

// limitMemory ends the process soon after it has outgrown the limit.
func limitMemory(limit uint64) error {
	debug.SetMemoryLimit(int64(limit / 4 * 3)) // so that garbage is collected before it counts
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for range time.Tick(10 * time.Millisecond) {
			if metrics.Read(samples); samples[0].Value.Uint64()-samples[1].Value.Uint64() > limit {
				os.Exit(outOfMemory)
			}
		}
	}()
	return limitProcess(limit)
}
