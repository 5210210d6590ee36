package proc

// OnRunningTask returns the process, as code that may block has to see it. A server's handler runs on its client's task,
// and gets a copy with the server's files and network.
func (p *Process) OnRunningTask() *Process {
	running := p.Machine.Tasks.Running()
	if running == p.Task {
		return p
	}
	machine := *p.Machine
	machine.Interactive = true // its computing is on the client's account
	return &Process{Command: p.Command, Machine: &machine, Task: running, pace: &pace{}}
}
