package streams

import (
	"bufio"
	"io"
	"net"
	"net/http"
)

// watchedWriter calls gone when the client has closed a hijacked connection, which no longer ends a request's context.
type watchedWriter struct {
	http.ResponseWriter
	gone func()
}

func (w *watchedWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	connection, buffers, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	watched := watchedConn{connection, buffers.Reader, w.gone}
	return watched, bufio.NewReadWriter(bufio.NewReader(watched), buffers.Writer), nil
}

type watchedConn struct {
	net.Conn
	buffered io.Reader
	gone     func()
}

func (c watchedConn) Read(buffer []byte) (int, error) {
	n, err := c.buffered.Read(buffer)
	if err != nil {
		c.gone()
	}
	return n, err
}

// Close is all that SPDY does when the client says goodbye.
func (c watchedConn) Close() error {
	c.gone()
	return c.Conn.Close()
}
