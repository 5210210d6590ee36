//go:build unix

package main

import (
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

// onBrokenOutput calls stop, instead of letting the process die, once a write finds that nothing reads the output.
func onBrokenOutput(stop func()) {
	broken := make(chan os.Signal, 1)
	signal.Notify(broken, unix.SIGPIPE)
	go func() {
		// Any pipe or socket can raise the signal.
		for range broken {
			outputs := []unix.PollFd{{Fd: 1, Events: unix.POLLOUT}, {Fd: 2, Events: unix.POLLOUT}}
			_, _ = unix.Poll(outputs, 0)
			if (outputs[0].Revents|outputs[1].Revents)&(unix.POLLERR|unix.POLLHUP) != 0 {
				stop()
			}
		}
	}()
}
