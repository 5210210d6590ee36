package nginx

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// checkPIDFile is why the image still fails, as another user or with a read-only root, once its cache can be written.
func (m *master) checkPIDFile() error {
	file := cmp.Or(m.site.pidFile, "/run/nginx.pid")
	for _, arg := range m.Args {
		if !strings.Contains(arg, "pid") {
			continue
		}
		for statement := range strings.SplitSeq(arg, ";") { // as -g gives them
			if words := strings.Fields(statement); len(words) == 2 && words[0] == "pid" {
				file = words[1]
			}
		}
	}
	if !path.IsAbs(file) {
		file = path.Join("/etc/nginx", file)
	}
	var err error
	if below, isInRun := strings.CutPrefix(strings.TrimPrefix(file, "/var"), "/run/"); isInRun {
		err = m.CheckWritableInRun(below)
	} else {
		err = m.CheckWritable(file)
	}
	if err != nil {
		return fmt.Errorf("open() %q failed (%d: %w)", file, proc.Errno(err), err)
	}
	return nil
}
