package proc

import (
	"slices"
	"time"
)

const (
	// endless is more memory than any limit allows.
	endless = 1 << 60
	// usageWindow is the time over which CPU use is averaged.
	usageWindow = 15 * time.Second
)

// Usage accounts for a machine's memory and CPU.
type Usage struct {
	// MemoryLimit is in bytes, or zero for none. Going over it calls OutOfMemory.
	MemoryLimit int64
	OutOfMemory func()
	// UsageChanged, if set, is called when the figures are about to differ from what they have been.
	UsageChanged func()

	memory, milliCPU int64
	// worked is the CPU time spent in the window that starts at windowStart, and in the one before.
	worked, workedBefore time.Duration
	windowStart          time.Time
}

// Hold adds to what the process uses steadily, until it exits. It fails if that gets the process killed.
func (p *Process) Hold(milliCPU, bytes int64) error {
	m := p.Machine
	m.milliCPU, m.memory = m.milliCPU+milliCPU, m.memory+bytes
	m.noteUsage()
	p.AtExit(func() {
		m.milliCPU, m.memory = m.milliCPU-milliCPU, m.memory-bytes
		m.noteUsage()
	})
	m.checkMemory(0)
	return p.Err()
}

func (m *Machine) checkMemory(extra int64) {
	if m.MemoryLimit > 0 && m.memory+extra > m.MemoryLimit {
		m.OutOfMemory()
	}
}

// Work accounts for a piece of computing, such as the answer to a request.
func (m *Machine) Work(cpu time.Duration) {
	if m.turnWindow(); m.worked == 0 {
		m.noteUsage()
	}
	m.worked += cpu
}

func (m *Machine) noteUsage() {
	if m.UsageChanged != nil {
		m.UsageChanged()
	}
}

func (m *Machine) turnWindow() {
	start := m.Clock.Now().Truncate(usageWindow)
	switch {
	case start.Equal(m.windowStart):
		return
	case start.Equal(m.windowStart.Add(usageWindow)):
		m.workedBefore = m.worked
	default:
		m.workedBefore = 0
	}
	m.worked, m.windowStart = 0, start
}

// Using is the machine's use of CPU over the last whole window, and of memory now.
func (m *Machine) Using() (milliCPU, bytes int64) {
	m.turnWindow()
	if milliCPU = m.milliCPU + int64(m.workedBefore*1000/usageWindow); slices.ContainsFunc(m.Own(), (*Process).isBusy) {
		milliCPU = m.milliCPU + 1000 // a busy loop, however little of it is simulated
	}
	return milliCPU, m.memory
}
