package repl

import (
	"bytes"
	"context"
	"io"
	"sync"
)

// A terminal that has been asked to puts marks around what is pasted.
const (
	enablePasteMarks  = "\x1b[?2004h"
	disablePasteMarks = "\x1b[?2004l"
	pasteStart        = "\x1b[200~"
	pasteEnd          = "\x1b[201~"
	// pastedTab stands for a tab while a line is edited, because readline takes a real one for the key.
	pastedTab = "\uf8fe"
)

// keyboard is what readline reads. It adds bracketed paste, and hands over one line at a time so that it knows
// whether more are waiting.
type keyboard struct {
	ctx  context.Context
	from io.Reader

	lock sync.Mutex
	// unread has arrived from the terminal, and keys has been translated from it.
	unread, keys []byte
	pasting      bool
	afterReturn  bool
}

func (k *keyboard) Read(p []byte) (int, error) {
	for {
		if n := k.take(p); n > 0 {
			return n, nil
		}
		data, err := k.receive()
		if len(data) == 0 && err != nil {
			return 0, err
		}
		k.translate(data)
	}
}

func (k *keyboard) take(p []byte) int {
	k.lock.Lock()
	defer k.lock.Unlock()
	end := bytes.IndexAny(k.keys, "\r\n") + 1
	if end == 0 {
		end = len(k.keys)
	}
	n := copy(p, k.keys[:end])
	k.keys = k.keys[n:]
	return n
}

// receive gives up when the context ends, which a read of a terminal cannot do by itself.
func (k *keyboard) receive() ([]byte, error) {
	var n int
	data, failed := make([]byte, 64<<10), make(chan error, 1)
	go func() {
		var err error
		n, err = k.from.Read(data)
		failed <- err
	}()
	select {
	case err := <-failed:
		return data[:n], err
	case <-k.ctx.Done():
		return nil, k.ctx.Err()
	}
}

func (k *keyboard) translate(data []byte) {
	k.lock.Lock()
	defer k.lock.Unlock()
	for k.unread = append(k.unread, data...); len(k.unread) > 0; {
		head := k.unread[:min(len(k.unread), len(pasteStart))]
		if bytes.HasPrefix([]byte(pasteStart), head) || bytes.HasPrefix([]byte(pasteEnd), head) {
			if len(head) < len(pasteStart) {
				return
			}
			k.pasting, k.unread = string(head) == pasteStart, k.unread[len(head):]
			continue
		}
		switch c := k.unread[0]; {
		case c == '\n' && k.afterReturn:
		case c == 0: // readline takes it for the end of input.
		case c == '\t' && k.pasting:
			k.keys = append(k.keys, pastedTab...)
		case c < ' ' && c != '\r' && c != '\n' && k.pasting: // Pasted text must not act as editing keys.
		default:
			k.keys = append(k.keys, c)
		}
		k.afterReturn, k.unread = k.unread[0] == '\r', k.unread[1:]
	}
}

func (k *keyboard) pending() bool {
	k.lock.Lock()
	defer k.lock.Unlock()
	return k.pasting || len(k.keys) > 0
}

func (k *keyboard) discard() {
	k.lock.Lock()
	defer k.lock.Unlock()
	k.unread, k.keys, k.pasting = nil, nil, false
}
