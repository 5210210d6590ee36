package usershell

import (
	"os"
	"time"
)

// lookPause is how long a read of the terminal waits before it lets the cluster have its turn.
const lookPause = 20 * time.Millisecond

// Terminal is a person's keyboard. While a process waits for it, virtual time keeps to the wall clock.
type Terminal struct {
	File    *os.File
	Machine *Machine
}

func (t *Terminal) Read(buffer []byte) (n int, err error) {
	reader := t.Machine.Tasks.Running()
	for {
		var ready bool
		if reader.Outside(func() { ready = awaitInput(t.File, lookPause) }); ready {
			reader.Outside(func() { n, err = t.File.Read(buffer) })
			return n, err
		}
		if err := reader.Sleep(lookPause); err != nil {
			return 0, err
		}
	}
}
