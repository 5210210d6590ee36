package console

import (
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/chzyer/readline"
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
	from io.Reader
	// arrival is set while a read of the terminal is under way, which can outlast the line that it was made for.
	arrival chan arrival

	lock sync.Mutex
	// abandoned is closed once nobody wants the line that is being edited.
	abandoned <-chan struct{}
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

type arrival struct {
	data []byte
	err  error
}

func (k *keyboard) listenUntil(ctx context.Context) {
	k.lock.Lock()
	defer k.lock.Unlock()
	k.abandoned = ctx.Done()
}

// receive waits for keys. It ends an abandoned line with Ctrl-C, because after an error readline never reads again.
func (k *keyboard) receive() ([]byte, error) {
	if k.arrival == nil {
		k.arrival = make(chan arrival, 1)
		go func(to chan<- arrival) {
			data := make([]byte, 64<<10)
			n, err := k.from.Read(data)
			to <- arrival{data[:n], err}
		}(k.arrival)
	}
	k.lock.Lock()
	abandoned := k.abandoned
	k.lock.Unlock()
	select {
	case arrived := <-k.arrival:
		k.arrival = nil
		return arrived.data, arrived.err
	case <-abandoned:
		k.discard()
		return []byte{readline.CharInterrupt}, nil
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
