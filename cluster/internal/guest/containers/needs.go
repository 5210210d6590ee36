package containers

import (
	"fmt"
	"net/http"
	"path"
	"slices"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// lacksSomething logs each variable, file and writable folder that the image's entrypoint needs and does not have.
func (c *Container) lacksSomething(p *proc.Process) (lacks bool) {
	if c.resumed != nil {
		return false // it had them when it started
	}
	complain := func(format string, args ...any) {
		fmt.Fprintf(p.Stderr, "starkube: image %q %s\n", c.Image, fmt.Sprintf(format, args...))
		lacks = true
	}
	for _, need := range c.Model.Needs {
		if !path.IsAbs(need) {
			if p.Getenv(need) == "" {
				complain("needs the variable %s, which is not set or is empty", need)
			}
		} else if err := c.checkReadable(need); err != nil {
			complain("needs the file %s: %s", need, files.Reason(err))
		}
	}
	for _, name := range c.Model.Writes {
		if err := p.CheckWritable(name); err != nil {
			complain("writes to %s, which user %d cannot: %s", name, c.User.UID, files.Reason(err))
		}
	}
	return lacks
}

func (c *Container) checkReadable(name string) error {
	info, err := c.view.Stat(name)
	switch {
	case err != nil:
		return err
	case !c.User.Permits(info, 0o4):
		return files.ErrPermission
	}
	// A kubelet mounts an empty folder for a subPath that its ConfigMap or Secret lacks.
	isSubPath := slices.ContainsFunc(c.Mounts, func(m Mount) bool { return m.Path == name && m.SubPath != "" })
	if isSubPath && info.Mode.IsDir() && c.view.IsReadOnly(name) && len(c.view.MountOf(name).Top().Children) == 0 {
		return files.ErrIsDir
	}
	return nil
}

// refusal is the answer to a request that the image's ports and paths rule out, or nil.
func (c *Container) refusal(request *proc.Request) *proc.Response {
	model := c.Model
	switch {
	case request.TLS && len(model.Ports) > 0 && model.Handler == nil:
		return proc.PlainServer
	case len(model.Paths) > 0 && !slices.Contains(model.Paths, request.Path()):
		return proc.NewResponse(http.StatusNotFound, "text/plain", "404 page not found\n", c.Machine.Clock.Now())
	}
	return nil
}
