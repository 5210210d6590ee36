package builtins

import (
	"encoding/base64"

	"go.starlark.net/starlark"
)

var base64EncodeBuiltin = Builtin{
	Name: "base64.encode", Group: "encoding", Params: "text",
	Doc:     "Returns text as a Secret's data or a webhook's patch holds it.",
	Example: `assert.eq(base64.encode("admin"), "YWRtaW4=")`,
	Run: func(c *Call) (starlark.Value, error) {
		var text string
		if err := c.Unpack(&text); err != nil {
			return nil, err
		}
		return starlark.String(base64.StdEncoding.EncodeToString([]byte(text))), nil
	},
}

var base64DecodeBuiltin = Builtin{
	Name: "base64.decode", Group: "encoding", Params: "text",
	Doc:     "Returns what base64 text stands for.",
	Example: `assert.eq(base64.decode("YWRtaW4="), "admin")`,
	Run: func(c *Call) (starlark.Value, error) {
		var text string
		if err := c.Unpack(&text); err != nil {
			return nil, err
		}
		data, err := base64.StdEncoding.DecodeString(text)
		return starlark.String(data), err
	},
}
