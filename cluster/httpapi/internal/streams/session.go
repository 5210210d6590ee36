// Package streams carries a container's streams and ports over the connections that clients upgrade to SPDY or
// WebSocket.
package streams

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	protocol "k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
	"k8s.io/streaming/pkg/httpstream/wsstream"
	"k8s.io/utils/exec"
)

const (
	// idleTimeout is the kubelet's default.
	idleTimeout  = 4 * time.Hour
	setupTimeout = 30 * time.Second
)

// Options say which streams the client wants.
type Options = remotecommand.Options

// A Command runs on streams, of which those that are not wanted are nil. ctx ends when the client has gone.
type Command func(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) (status int, err error)

// Serve upgrades a request, and runs a command on it.
func Serve(w http.ResponseWriter, r *http.Request, options Options, command Command) {
	options.Stderr = options.Stderr && !options.TTY
	s := session{options, command}
	if wsstream.IsWebSocketRequest(r) {
		s.serveWebSocket(w, r)
		return
	}
	connection := &watchedWriter{ResponseWriter: w}
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	connection.gone = stop
	remotecommand.ServeExec(connection, r.WithContext(ctx), s, "", "", "", nil, &options, idleTimeout, setupTimeout, protocol.SupportedStreamingProtocols)
}

type session struct {
	Options
	command Command
}

func (s session) ExecInContainer(ctx context.Context, _, _, _ string, _ []string, stdin io.Reader, stdout, stderr io.WriteCloser,
	_ bool, sizes <-chan remotecommand.TerminalSize, _ time.Duration,
) error {
	if sizes != nil {
		go func() {
			for range sizes { // no program here asks for the size
			}
		}()
	}
	status, err := s.run(ctx, stdin, stdout, stderr)
	if ctx.Err() != nil {
		return nil // nobody is left to tell
	}
	if err == nil && status != 0 {
		return exec.CodeExitError{Err: fmt.Errorf("exit status %d", status), Code: status}
	}
	if _, cause, ok := strings.Cut(fmt.Sprint(err), "error executing command in container: "); ok {
		return errors.New(cause) // the library says so again
	}
	return err
}

func (s session) run(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) (status int, err error) {
	if !s.Stdin {
		stdin = nil
	}
	if !s.Stdout {
		stdout = io.Discard
	}
	if !s.Stderr {
		stderr = io.Discard
	}
	if s.TTY {
		stdout = screen{stdout}
		if stderr = stdout; s.Stdin {
			stdin = &keyboard{keys: bufio.NewReader(stdin), echo: stdout}
		}
	}
	return s.command(ctx, stdin, stdout, stderr)
}

// serveWebSocket is not the kubelet's, which lacks version 5 of the protocol: the first that can close stdin.
func (s session) serveWebSocket(w http.ResponseWriter, r *http.Request) {
	const stdin, stdout, stderr, outcome, sizes = 0, 1, 2, 3, 4
	channels := []wsstream.ChannelType{stdin: wsstream.IgnoreChannel, stdout: wsstream.WriteChannel, stderr: wsstream.WriteChannel, outcome: wsstream.WriteChannel, sizes: wsstream.IgnoreChannel}
	if s.Stdin {
		channels[stdin] = wsstream.ReadChannel
	}
	connection := wsstream.NewConn(map[string]wsstream.ChannelProtocolConfig{
		protocol.StreamProtocolV5Name:                   {Binary: true, Channels: channels},
		protocol.StreamProtocolV4Name:                   {Binary: true, Channels: channels},
		"v4." + wsstream.Base64ChannelWebSocketProtocol: {Channels: channels},
	})
	connection.SetIdleTimeout(idleTimeout)
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	_, streams, err := connection.Open(&watchedWriter{w, stop}, r)
	if err != nil {
		return // the handshake has answered
	}
	defer connection.Close()          //nolint:errcheck // the outcome has been sent
	_, _ = streams[stdout].Write(nil) // tells the client that the connection is ready
	_ = json.NewEncoder(streams[outcome]).Encode(outcomeOf(s.run(ctx, streams[stdin], streams[stdout], streams[stderr])))
}

func outcomeOf(status int, err error) metav1.Status {
	switch {
	case err != nil:
		return metav1.Status{Status: metav1.StatusFailure, Reason: metav1.StatusReasonInternalError, Message: err.Error()}
	case status != 0:
		return metav1.Status{
			Status: metav1.StatusFailure, Reason: protocol.NonZeroExitCodeReason,
			Message: fmt.Sprintf("command terminated with non-zero exit code: exit status %d", status),
			Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: protocol.ExitCodeCauseType, Message: strconv.Itoa(status)}}},
		}
	}
	return metav1.Status{Status: metav1.StatusSuccess}
}
