package builtins

import (
	"time"

	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"
)

var nowBuiltin = Builtin{
	Name: "now", Group: "time",
	Doc: `Returns the cluster's time, in UTC.
Subtracting two times gives a duration, which has .seconds and compares with time.second, time.minute and so on.`,
	Example: `start = now()
sleep("90s")
assert.eq((now() - start).seconds, 90)`,
	Run: func(c *Call) (starlark.Value, error) { return startime.Time(c.client().Now()), c.Unpack() },
}

func (s *Set) now() (time.Time, error) { return s.client.Now(), nil }

var sleepBuiltin = Builtin{
	Name: "sleep", Group: "time", Params: "duration",
	Doc: `Lets virtual time pass, and everything happen that is due in it.
A duration is a string such as "90s" or "1h30m", or a number of seconds.`,
	Example: `sleep("10m")`,
	Run: func(c *Call) (starlark.Value, error) {
		var d duration
		if err := c.Unpack(&d); err != nil {
			return nil, err
		}
		return nil, c.client().Advance(c.Context(), d.Duration)
	},
}

var settleBuiltin = Builtin{
	Name: "settle", Group: "time",
	Doc: `Lets time pass until nothing is in progress.
It waits for pods that are starting or terminating and for rollouts that are moving. It does not wait for back-offs,
schedules or running processes.`,
	Example: `run("web", "nginx")
settle()
assert.eq(get("pod/web").status.phase, "Running")`,
	Run: func(c *Call) (starlark.Value, error) {
		if err := c.Unpack(); err != nil {
			return nil, err
		}
		return nil, c.client().Settle(c.Context())
	},
}
