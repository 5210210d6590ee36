package files

import (
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
)

type openFile struct {
	view   *View
	volume *Volume
	node   *Node
	// path lets a reader find the copy that a writer has made of an image's file.
	path   string
	flag   int
	offset int
}

// Open implements System.
func (v *View) Open(name string, flag int, perm fs.FileMode) (_ io.ReadWriteCloser, err error) {
	writing := flag&(os.O_WRONLY|os.O_RDWR) != 0
	defer v.report(name, writing, &err)
	v, name = v.enter(name)
	p, err := v.resolve(name, true)
	if err != nil {
		return nil, err
	}
	file := &openFile{view: v, volume: p.mount.Volume, node: p.node, path: p.path, flag: flag}
	switch {
	case p.node == nil && flag&os.O_CREATE == 0:
		return nil, ErrNotExist
	case p.node == nil || flag&os.O_EXCL != 0:
		file.node = File(perm, "")
		return file, v.create(p, file.node)
	case p.node.Mode&fs.ModeDevice != 0:
		return &device{name: string(p.node.Data), noise: rand.NewPCG(uint64(v.clock.Now().UnixNano()), 0)}, nil
	case !writing && v.may(p.node, mayRead):
		return file, nil
	case writing && p.node.Mode.IsDir():
		return nil, ErrIsDir
	case writing && p.mount.ReadOnly:
		return nil, ErrReadOnly
	case !writing || !v.may(p.node, mayWrite):
		return nil, ErrPermission
	}
	if file.node = v.own(p); flag&os.O_TRUNC != 0 {
		_ = file.volume.grow(-int64(len(file.node.Data)))
		file.node.Data, file.node.Program = nil, ""
		file.modified()
	}
	return file, nil
}

func (f *openFile) Read(buffer []byte) (int, error) {
	if f.node.frozen {
		if current := f.view.at(f.path).node; current != nil {
			f.node = current
		}
	}
	if f.node.Mode.IsDir() {
		return 0, ErrIsDir
	}
	if f.offset >= len(f.node.Data) {
		f.offset = len(f.node.Data) // so that one who follows the file goes on after it is truncated
		return 0, io.EOF
	}
	n := copy(buffer, f.node.Data[f.offset:])
	f.offset += n
	return n, nil
}

func (f *openFile) Write(data []byte) (int, error) {
	if f.flag&(os.O_WRONLY|os.O_RDWR) == 0 {
		return 0, ErrBadFile
	}
	if f.flag&os.O_APPEND != 0 || f.offset > len(f.node.Data) {
		f.offset = len(f.node.Data)
	}
	err := f.volume.grow(int64(max(f.offset+len(data)-len(f.node.Data), 0)))
	if err != nil { // what fits is written
		room := max(f.volume.Size()-f.volume.written, 0)
		data = data[:len(f.node.Data)-f.offset+int(room)]
		f.volume.written += room
	}
	overwritten := copy(f.node.Data[f.offset:], data)
	f.node.Data = append(f.node.Data, data[overwritten:]...)
	f.offset += len(data)
	f.modified()
	return len(data), err
}

func (f *openFile) Close() error { return nil }

func (f *openFile) modified() {
	f.node.ModTime = f.view.clock.Now()
	f.volume.changed()
}

type device struct {
	name  string
	noise *rand.PCG
}

func (d *device) Read(buffer []byte) (int, error) {
	switch d.name {
	case "null":
		return 0, io.EOF
	case "zero":
		clear(buffer)
	default:
		for i := range buffer {
			buffer[i] = byte(d.noise.Uint64())
		}
	}
	return len(buffer), nil
}

func (d *device) Write(data []byte) (int, error) { return len(data), nil }
func (d *device) Close() error                   { return nil }
