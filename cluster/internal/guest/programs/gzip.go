package programs

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// gzipProgram is also gunzip and zcat.
var gzipProgram = withOptions("d,decompress c,stdout k,keep f,force level,#=", func(p *proc.Process, o options, names []string) int {
	expands := o.has("d") || p.Name() != "gzip"
	return eachInput(p, names, func(name string, input io.Reader) error {
		data, err := p.ReadAll(input)
		target := name + ".gz"
		if expands && err == nil {
			data, err = gunzip(p, data)
			target = strings.TrimSuffix(name, ".gz")
		} else if err == nil {
			var packed bytes.Buffer
			compressor := gzip.NewWriter(&packed)
			_, _ = compressor.Write(data)
			err = compressor.Close()
			data = packed.Bytes()
		}
		switch {
		case err != nil:
			return err
		case name == "-" || o.has("c") || p.Name() == "zcat":
			_, err = p.Stdout.Write(data)
			return err
		case target == name:
			return files.Error("unknown suffix - ignored")
		}
		if err := p.WriteFile(target, data); err != nil || o.has("k") {
			return err
		}
		return p.Machine.Files.Remove(p.Path(name))
	})
})

func gunzip(p *proc.Process, data []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, files.Error("invalid magic")
	}
	return p.ReadAll(reader)
}
