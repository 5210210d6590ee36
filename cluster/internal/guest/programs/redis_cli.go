package programs

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// redisClient without arguments reads commands from its input.
var redisClient = withOptions("+h= p= a,pass= raw no-raw no-auth-warning", func(p *proc.Process, o options, words []string) int {
	host, port := cmp.Or(o.get("h"), "127.0.0.1"), cmp.Or(o.get("p"), "6379")
	password := cmp.Or(o.get("a"), p.Getenv("REDISCLI_AUTH"))
	if o.has("a") && !o.has("no-auth-warning") {
		fmt.Fprintln(p.Stderr, "Warning: Using a password with '-a' or '-u' option on the command line interface may not be safe.")
	}
	header := http.Header{redisPassword: {password}}
	if o.has("no-raw") || p.Streams[1].IsTerminal() && !o.has("raw") {
		header.Set(redisTerminal, "yes")
	}
	send := func(words []string) int {
		body, _ := json.Marshal(words) //nolint:errchkjson // they are strings
		connection, err := p.Connect(host, port, 0)
		var response *proc.Response
		if err == nil {
			response, err = connection.RoundTrip(p, &proc.Request{Header: header, Body: body})
		}
		if err != nil {
			fmt.Fprintf(p.Stderr, "Could not connect to Redis at %s:%s: %v\n", host, port, err)
			return 1
		}
		_, _ = p.Stdout.Write(response.Body)
		return 0
	}
	if len(words) > 0 {
		return send(words)
	}
	for lines := bufio.NewScanner(p.Stdin); ; {
		if p.Streams[0].IsTerminal() {
			fmt.Fprintf(p.Stdout, "%s:%s> ", host, port)
		}
		if !lines.Scan() {
			return 0
		}
		switch words := unquotedWords(lines.Text()); {
		case len(words) == 0:
		case strings.EqualFold(words[0], "exit") || strings.EqualFold(words[0], "quit"):
			return 0
		case send(words) != 0:
			return 1
		}
	}
})
