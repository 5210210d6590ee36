package private

import (
	"net/http"
	"time"
)

// AssumedHeader marks the response of a model that does not simulate what it was asked for.
const AssumedHeader = "Starkube-Assumed"

// Process is what [Of] returns for a *cluster.Process.
type Process interface {
	// Exec makes the process run another program once its function has returned. Without arguments, that is the
	// stand-in for a program that nothing is known about.
	Exec(args []string)
	// Run runs another program to its end, and returns what that wrote to its standard output.
	Run(args []string, input string) (status int, output string, err error)
	// Image is the name of the container's image, as the pod gives it.
	Image() string
	// Idle keeps the process alive, at no cost, once its function has returned.
	Idle()
	// Exit ends the process at once.
	Exit(status int)
	Sleep(d time.Duration) error
	// AwaitWatches waits, for at most timeout, until a *cluster.Watch among the watches has something to read. Other
	// writes cost the process nothing. It may return early.
	AwaitWatches(timeout time.Duration, watches ...any) error
	// Use adds to the CPU and memory that the process uses until it ends. It fails if that gets the process killed.
	Use(milliCPU, bytes int64) error
	// Send writes to a port that does not speak HTTP, and returns the reply.
	Send(host string, port uint16, data []byte) ([]byte, error)
	// ReadDir returns the sorted names in a folder.
	ReadDir(name string) ([]string, error)
	// ListenFixed gives every request to a port the same reply, so that probes of it need not be repeated.
	ListenFixed(port uint16, status int, header http.Header, body []byte) error
	// Present shows the TLS clients of a port the certificate that a file holds at the time.
	Present(port uint16, file string) error
	// Record notes an assumption, or fails if the cluster makes none.
	Record(assumption string) error
	// Dir is the working folder.
	Dir() string
	// Assume reports whether the image may have files that are not known, and if so records that something rests on them.
	Assume(what string) bool
	Now() time.Time
}
