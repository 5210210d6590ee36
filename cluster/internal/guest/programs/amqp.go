package programs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// The programs of amqp-tools, for the default exchange. The wire carries JSON, which the library's rabbitmq answers.
const amqpFlags = "+u,url= s,server= port= username= password= q,queue= r,routing-key= b,body= c,count= d,durable p,persistent"

type amqpReply struct {
	// Body is nil if the queue is empty.
	Body  *string
	Error string
}

// askBroker has said why if it fails.
func askBroker(p *proc.Process, o options, verb, body string) (reply amqpReply, ok bool) {
	location, err := url.Parse(o.get("u"))
	if err != nil {
		p.Failf("Parsing URL '%s': could not parse AMQP URL", o.get("u"))
		return reply, false
	}
	host, port := cmp.Or(location.Hostname(), o.get("s"), "localhost"), cmp.Or(location.Port(), o.get("port"), "5672")
	connection, err := p.Connect(host, port, 0)
	if err != nil {
		fmt.Fprintf(p.Stderr, "opening socket to %s:%s\n", host, port)
		return reply, false
	}
	password, _ := location.User.Password()
	request, _ := json.Marshal(map[string]string{ //nolint:errchkjson // they are strings
		"verb": verb, "queue": cmp.Or(o.get("q"), o.get("r")), "body": body,
		"user":     cmp.Or(location.User.Username(), o.get("username"), "guest"),
		"password": cmp.Or(password, o.get("password"), "guest"),
	})
	response, err := connection.RoundTrip(p, &proc.Request{Body: request})
	if err != nil || json.Unmarshal(response.Body, &reply) != nil {
		reply.Error = "starkube simulates AMQP only with the official rabbitmq image"
	}
	if reply.Error != "" {
		fmt.Fprintln(p.Stderr, reply.Error)
	}
	return reply, reply.Error == ""
}

var amqpDeclareQueue = withOptions(amqpFlags, func(p *proc.Process, o options, _ []string) int {
	if _, ok := askBroker(p, o, "declare", ""); !ok {
		return 1
	}
	return printLines(p, o.get("q"))
})

var amqpPublish = withOptions(amqpFlags, func(p *proc.Process, o options, _ []string) int {
	body := []byte(o.get("b"))
	if !o.has("b") {
		body, _ = p.ReadAll(p.Stdin)
	}
	if _, ok := askBroker(p, o, "publish", string(body)); !ok {
		return 1
	}
	return 0
})

// amqpConsume gives each message to a command, and puts it back if that fails.
var amqpConsume = withOptions(amqpFlags, func(p *proc.Process, o options, command []string) int {
	if len(command) == 0 {
		return p.Failf("consuming command not specified")
	}
	count, _ := strconv.Atoi(o.get("c"))
	for done := 0; !o.has("c") || done < count; {
		reply, ok := askBroker(p, o, "get", "")
		if !ok {
			return 1
		}
		if reply.Body == nil {
			if p.Sleep(time.Second) != nil {
				return 1
			}
			continue
		}
		if status, _ := p.Run(command, proc.Input(*reply.Body), p.Streams[1]); status != 0 {
			askBroker(p, o, "publish", *reply.Body)
		}
		done++
	}
	return 0
})
