package programs

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// tarProgram is what kubectl cp runs.
func tarProgram(p *proc.Process) int {
	args := p.Args
	if len(args) > 1 && !strings.HasPrefix(args[1], "-") {
		p.Args = slices.Concat(args[:1], []string{"-" + args[1]}, args[2:])
	}
	o, names, ok := parse(p, "c,create x,extract t,list f,file= C,directory= z,gzip v m no-same-permissions no-same-owner")
	if p.Args = args; !ok {
		return 2
	}
	archive, flag := "/dev/stdin", os.O_RDONLY
	if o.has("c") {
		archive, flag = "/dev/stdout", writeFlags(false)
	}
	if name := o.get("f"); name != "" && name != "-" {
		archive = name
	}
	file, err := p.Open(archive, flag)
	if err != nil {
		return cannot(p, "open", archive, err)
	}
	defer file.Close() //nolint:errcheck // writes are not buffered
	if _, err := p.Machine.Files.ReadDir(p.Path(cmp.Or(o.get("C"), "."))); err != nil {
		return cannot(p, "change directory to", o.get("C"), err)
	}
	if p.Dir = p.Path(cmp.Or(o.get("C"), ".")); o.has("c") {
		return pack(p, file, o.has("z"), names)
	}
	var input io.Reader = file
	if o.has("z") {
		if input, err = gzip.NewReader(file); err != nil {
			return p.Failf("invalid magic")
		}
	}
	return unpack(p, tar.NewReader(input), o)
}

func pack(p *proc.Process, output io.Writer, compress bool, names []string) int {
	if compress {
		compressor := gzip.NewWriter(output)
		defer compressor.Close() //nolint:errcheck // a failed write has ended the process
		output = compressor
	}
	archive := tar.NewWriter(output)
	defer archive.Close() //nolint:errcheck // likewise
	if slices.ContainsFunc(names, path.IsAbs) {
		p.Failf("%s", wording(p, "removing leading '/' from member names", "Removing leading `/' from member names"))
	}
	return eachOperand(p, names, func(root string) (status int) {
		return cmp.Or(walk(p, root, 0, func(name string, info files.Info, _ int) bool {
			header := &tar.Header{Name: strings.TrimLeft(name, "/"), Mode: int64(unixMode(info.Mode)), ModTime: info.ModTime, Linkname: info.Target}
			var data []byte
			var err error
			switch {
			case info.Mode.IsDir():
				header.Name = strings.TrimSuffix(header.Name, "/") + "/"
			case info.Target != "":
				header.Typeflag = tar.TypeSymlink
			case info.Mode.IsRegular():
				data, err = p.ReadFile(name)
			}
			if header.Size = int64(len(data)); err == nil && archive.WriteHeader(header) == nil {
				_, err = archive.Write(data)
			}
			if err != nil {
				status = failOn(p, name, err)
			}
			return true
		}), status)
	})
}

func unpack(p *proc.Process, archive *tar.Reader, o options) int {
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return 0
		case err != nil:
			return p.Failf("short read")
		case o.has("t"):
			printLines(p, header.Name)
		default:
			if o.has("v") {
				printLines(p, header.Name)
			}
			name := path.Clean("/" + header.Name)[1:]
			if err := extract(p, archive, header, cmp.Or(name, ".")); err != nil {
				return cannot(p, "open", name, err)
			}
		}
	}
}

func extract(p *proc.Process, content io.Reader, header *tar.Header, name string) error {
	if header.Typeflag == tar.TypeDir {
		return mkdirAll(p, name)
	}
	if err := mkdirAll(p, path.Dir(name)); err != nil {
		return err
	}
	if header.Typeflag == tar.TypeSymlink {
		return p.Machine.Files.Symlink(header.Linkname, p.Path(name))
	}
	file, err := p.Machine.Files.Open(p.Path(name), writeFlags(false), fs.FileMode(header.Mode).Perm()&^p.Umask())
	if err != nil {
		return err
	}
	return cmp.Or(pour(file, content), file.Close())
}
