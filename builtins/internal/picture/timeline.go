package picture

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/kubectl/pkg/util/podutils"

	"github.com/starkube/starkube/cluster"
)

const (
	barWidth = 48
	maxBars  = 40

	absent, starting, ready, failing, terminating, done = ' ', '░', '█', '!', '▒', '·'
	legend                                              = "░ not ready  █ ready  ! failing  ▒ terminating  · completed"
)

// life is what one pod went through.
type life struct {
	pod    *corev1.Pod
	phases []phase
}

type phase struct {
	from time.Time
	mark rune
}

// Timeline draws a bar for each pod in the changes, from one time to another.
func Timeline(changes []cluster.Change, from, to time.Time) string {
	lives := slices.DeleteFunc(livesIn(changes), func(l *life) bool {
		last := l.phases[len(l.phases)-1]
		return last.mark == absent && last.from.Before(from)
	})
	var text strings.Builder
	if len(lives) > maxBars {
		fmt.Fprintf(&text, "(%d earlier pods are left out)\n", len(lives)-maxBars)
		lives = lives[len(lives)-maxBars:]
	}
	margin := 0
	for _, l := range lives {
		margin = max(margin, len(l.pod.Name))
	}
	fmt.Fprintf(&text, "%*s %-*s%s\n", margin, "", barWidth+2-len(time.TimeOnly), from.Format(time.TimeOnly), to.Format(time.TimeOnly))
	for _, l := range lives {
		fmt.Fprintf(&text, "%-*s |%s| %s\n", margin, l.pod.Name, l.bar(from, to), l.pod.Spec.Containers[0].Image)
	}
	fmt.Fprintf(&text, "%s  (%v in all)", legend, to.Sub(from).Round(100*time.Millisecond))
	return text.String()
}

func livesIn(changes []cluster.Change) (lives []*life) {
	byUID := map[types.UID]*life{}
	for _, change := range changes {
		pod := change.Object.(*corev1.Pod)
		if byUID[pod.UID] == nil {
			byUID[pod.UID] = &life{}
			lives = append(lives, byUID[pod.UID])
		}
		l, mark := byUID[pod.UID], markOf(pod)
		if change.Type == watch.Deleted {
			mark = absent
		}
		l.pod, l.phases = pod, append(l.phases, phase{change.Time, mark})
	}
	return lives
}

func markOf(pod *corev1.Pod) rune {
	troubled := func(s corev1.ContainerStatus) bool {
		return s.State.Waiting != nil && s.State.Waiting.Message != "" || s.State.Terminated != nil && s.State.Terminated.ExitCode != 0
	}
	switch {
	case pod.DeletionTimestamp != nil:
		return terminating
	case pod.Status.Phase == corev1.PodSucceeded:
		return done
	case podutils.IsPodReady(pod):
		return ready
	case pod.Status.Phase == corev1.PodFailed || slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), troubled):
		return failing
	}
	return starting
}

// bar shows each cell as it ended, or as it last was if the pod went within it, so that no short life is lost.
func (l *life) bar(from, to time.Time) string {
	cells, mark, next := make([]rune, barWidth), rune(absent), 0
	for i := range cells {
		end, shown := to.Add(-to.Sub(from)/barWidth*time.Duration(barWidth-1-i)), mark
		for ; next < len(l.phases) && !l.phases[next].from.After(end); next++ {
			if mark = l.phases[next].mark; mark != absent {
				shown = mark
			}
		}
		cells[i] = shown
	}
	return string(cells)
}
