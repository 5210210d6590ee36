package nginx

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// script runs a block's return, set, rewrite, if and break in order. It reports whether one of them ended the script.
func (e *exchange) script(block *directive) (response *proc.Response, ended bool) {
	for _, d := range block.block {
		switch d.name {
		case "return":
			return e.literal(d.args), true
		case "break":
			e.moved, ended = false, true
		case "set":
			e.set(strings.TrimPrefix(d.args[0], "$"), e.expand(d.args[1]))
		case "rewrite":
			response, ended = e.rewrite(d.args[0], d.args[1], strings.Join(d.args[2:], ""))
		case "if":
			if e.holds(d.args) {
				response, ended = e.script(d)
			}
		}
		if ended {
			break
		}
	}
	return response, ended
}

func (e *exchange) rewrite(pattern, replacement, flag string) (_ *proc.Response, ended bool) {
	if !e.matches("~", pattern, e.uri) {
		return nil, false
	}
	target := e.expand(replacement)
	if bare, dropsQuery := strings.CutSuffix(target, "?"); dropsQuery || e.query == "" {
		target = bare
	} else if strings.Contains(target, "?") {
		target += "&" + e.query
	} else {
		target += "?" + e.query
	}
	switch {
	case flag == "permanent":
		return e.redirect(http.StatusMovedPermanently, target), true
	case flag == "redirect" || strings.HasPrefix(target, "http://") || strings.HasPrefix(target, "https://"):
		return e.redirect(http.StatusFound, target), true
	}
	e.moveTo(target)
	e.moved = flag != "break"
	return nil, flag != ""
}

// matches applies the operator ~ or ~*, and keeps the groups as $1, $2 and by their names.
func (e *exchange) matches(operator, pattern, text string) bool {
	if operator == "~*" {
		pattern = "(?i)" + pattern
	}
	expression, err := regexp.Compile(pattern)
	if err != nil {
		return false
	}
	groups := expression.FindStringSubmatch(text)
	for i, group := range groups {
		e.set(strconv.Itoa(i), group)
		e.set(expression.SubexpNames()[i], group)
	}
	return groups != nil
}

// holds evaluates the condition of an if.
func (e *exchange) holds(args []string) bool {
	words := slices.Clone(args)
	words[0] = strings.TrimPrefix(words[0], "(")
	words[len(words)-1] = strings.TrimSuffix(words[len(words)-1], ")")
	if words[0] == "" {
		words = words[1:]
	}
	if len(words) > 0 && words[len(words)-1] == "" {
		words = words[:len(words)-1]
	}
	switch len(words) {
	case 1:
		return cmp.Or(e.expand(words[0]), "0") != "0"
	case 2:
		test, negated := strings.CutPrefix(words[0], "!")
		info, err := e.Stat(e.expand(words[1]))
		return negated != (err == nil && (test == "-e" || (test == "-d") == info.Mode.IsDir()))
	case 3:
		operator, negated := strings.CutPrefix(words[1], "!")
		if operator == "=" {
			return negated != (e.expand(words[0]) == e.expand(words[2]))
		}
		return negated != e.matches(operator, words[2], e.expand(words[0]))
	}
	return false
}

func (e *exchange) literal(args []string) *proc.Response {
	status, err := strconv.Atoi(args[0])
	if err != nil {
		status, args = http.StatusFound, []string{"", args[0]}
	}
	switch {
	case len(args) > 1 && status/100 == 3:
		return e.redirect(status, e.expand(args[1]))
	case len(args) == 1 && status >= http.StatusMultipleChoices:
		return e.errorPage(status)
	}
	return proc.NewResponse(status, e.location.setting("default_type", "text/plain")[0], e.expand(strings.Join(args[1:], "")), e.Machine.Clock.Now())
}

// redirect makes a path absolute with the port that nginx listens on, whichever port the client used.
func (e *exchange) redirect(status int, target string) *proc.Response {
	if strings.HasPrefix(target, "/") && e.location.setting("absolute_redirect", "on")[0] == "on" {
		port := ":" + strconv.Itoa(int(e.at.Port()))
		if port == map[string]string{"http": ":80", "https": ":443"}[e.scheme()] || e.location.setting("port_in_redirect", "on")[0] == "off" {
			port = ""
		}
		target = e.scheme() + "://" + e.host() + port + target
	}
	response := e.errorPage(status)
	response.Header.Set("Location", target)
	return response
}
