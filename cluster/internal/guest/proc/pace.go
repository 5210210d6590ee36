package proc

import "time"

// A process computes a hundred thousand steps in a virtual second. One that has not slept for a long while is taken
// to be in a busy loop, and slows down until it costs next to no real time.
const (
	stepsPerSlice    = 1000
	sliceTime        = 10 * time.Millisecond
	briskSlices      = 50
	slicesPerHalving = 4
	slowestSlice     = time.Hour
)

// A loop that only takes naps, such as a load generator, is thinned out after a while: each nap lasts longer, and
// each request that it makes counts for as many more.
const (
	longestNap     = 50 * time.Millisecond
	briskNaps      = 1000
	napsPerHalving = 100
	mostHalvings   = 6
	// requestsPerObject is more than an operator needs for each object of a backlog. Beyond that it is in a loop.
	requestsPerObject = 20
)

const (
	// turnsPerSlice is how many ordinary turns of a task take as much real time as a slice.
	turnsPerSlice = 20
	// mostFailedForks marks a fork bomb in the user's own shell, which cannot be slowed as a container's is.
	mostFailedForks = 100
)

// pace is shared by a process and all that descend from it.
type pace struct {
	steps, slices, naps int
	// spareNaps are those that may be an operator's work on a backlog.
	spareNaps   int
	failedForks int
	resumeAt    time.Time
	wokeAt      time.Time
}

func (p *pace) isBusy() bool { return p.slices > briskSlices }

// thinning is how many turns of a loop each simulated one stands for.
func (p *pace) thinning() time.Duration {
	return 1 << min(max(p.naps-p.spareNaps-briskNaps, 0)/napsPerHalving, mostHalvings)
}

// Spend accounts for computing, such as a shell's statement or a block of output. It lets other tasks run and time
// pass now and then, so that no loop can stall the cluster. It fails if the process has been killed.
func (p *Process) Spend(steps int) error {
	m := p.Machine
	if p.steps += steps; p.steps >= stepsPerSlice {
		if p.steps = 0; m.Interactive {
			p.Task.Wake()
			return p.Task.Block(time.Time{})
		}
		p.slices++
		m.Tasks.Turns += turnsPerSlice
		m.Work(sliceTime)
		p.resumeAt = m.Clock.Now().Add(min(sliceTime<<min(max(p.slices-briskSlices, 0)/slicesPerHalving, 20), slowestSlice))
	}
	for p.Err() == nil && m.Clock.Now().Before(p.resumeAt) {
		if err := p.Task.Block(p.resumeAt); err != nil {
			return err
		}
	}
	return p.Err()
}

// failedFork keeps a fork bomb from taking real time without end.
func (p *Process) failedFork() {
	p.steps = stepsPerSlice
	if p.failedForks++; !p.Machine.Interactive || p.failedForks != mostFailedForks {
		return
	}
	p.Failf("stopped what looks like a fork bomb: the limit is %d processes", maxProcesses)
	for _, other := range p.Machine.Own() {
		if other.pace == p.pace {
			other.Signal(SIGKILL)
		}
	}
}

// Sleep waits for d, unless the process is killed first.
func (p *Process) Sleep(d time.Duration) error {
	p.rest(d)
	err := p.Task.Sleep(d * p.thinning())
	p.wokeAt = p.Machine.Clock.Now()
	return err
}

// BeforeAPIRequest keeps an operator's work from being taken for a loop of naps. Its waits between requests count as
// sleep, and it may make more requests in a row the more objects there are.
func (p *Process) BeforeAPIRequest(objects int) {
	if waited := p.Machine.Clock.Now().Sub(p.wokeAt); waited > longestNap {
		p.rest(waited)
	}
	p.spareNaps = requestsPerObject * objects
}

// SleepWatched is Sleep for a program that redraws a screen. In the user's own terminal it takes real time too.
func (p *Process) SleepWatched(d time.Duration) error {
	if !p.Machine.Interactive || !p.Streams[1].IsTerminal() {
		return p.Sleep(d)
	}
	const step = 20 * time.Millisecond
	for end := p.Machine.Clock.Now().Add(d); p.Machine.Clock.Now().Before(end); {
		p.Task.Outside(func() { time.Sleep(step) })
		if err := p.Sleep(step); err != nil {
			return err
		}
	}
	return nil
}

func (p *Process) rest(d time.Duration) {
	p.Machine.Glances++
	switch {
	case d > longestNap:
		*p.pace = pace{resumeAt: p.resumeAt}
	case d > 0 && !p.Machine.Interactive:
		*p.pace = pace{resumeAt: p.resumeAt, naps: p.naps + 1, spareNaps: p.spareNaps}
	}
}
