package proc

import (
	"slices"
	"time"
)

const (
	// endless is more memory than any limit allows.
	endless = 1 << 60
	// UsageWindow is the time over which CPU use is averaged.
	UsageWindow = 15 * time.Second
)

// Usage accounts for a machine's memory and CPU.
type Usage struct {
	// MemoryLimit is in bytes, or zero for none. Going over it calls OutOfMemory.
	MemoryLimit int64
	OutOfMemory func()
	// UsageChanged, if set, is called when the figures are about to differ from what they have been.
	UsageChanged func()

	memory, milliCPU int64
	Recent
}

// Recent is what a machine has been doing, which is saved with it.
type Recent struct {
	// Worked is the CPU time spent in the window that starts at WindowStart, and WorkedBefore that of the one before.
	Worked, WorkedBefore time.Duration `json:",omitempty"`
	WindowStart          time.Time     `json:",omitzero"`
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
	if m.turnWindow(); m.Worked == 0 {
		m.noteUsage()
	}
	m.Worked += cpu
}

func (m *Machine) noteUsage() {
	if m.UsageChanged != nil {
		m.UsageChanged()
	}
}

func (m *Machine) turnWindow() {
	start := m.Clock.Now().Truncate(UsageWindow)
	switch {
	case start.Equal(m.WindowStart):
		return
	case start.Equal(m.WindowStart.Add(UsageWindow)):
		m.WorkedBefore = m.Worked
	default:
		m.WorkedBefore = 0
	}
	m.Worked, m.WindowStart = 0, start
}

// Using is the machine's use of CPU over the last whole window, and of memory now.
func (m *Machine) Using() (milliCPU, bytes int64) {
	m.turnWindow()
	if m.hasBusyLoop() {
		return m.milliCPU + 1000, m.memory // however little of it is simulated
	}
	return m.milliCPU + int64(m.WorkedBefore*1000/UsageWindow), m.memory
}

func (m *Machine) hasBusyLoop() bool { return slices.ContainsFunc(m.Own(), (*Process).isBusy) }

// IsSteady reports whether Using will give the same answer until UsageChanged is called.
func (m *Machine) IsSteady() bool {
	m.turnWindow()
	return m.Worked == 0 && m.WorkedBefore == 0 && !m.hasBusyLoop()
}
