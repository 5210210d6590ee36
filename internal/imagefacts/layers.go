package imagefacts

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxFiles = 250_000
	// maxUnpacked ends a layer that unpacks to far more than any real image holds.
	maxUnpacked = 32 << 30
	// maxText bounds the content that is kept of one file, and maxTexts that of all.
	maxText, maxTexts = 64 << 10, 4 << 20

	whiteout       = ".wh."
	opaqueWhiteout = ".wh..wh..opq"
)

// libraries hold an image's bulk, which no manifest looks into. Only their files' names are kept.
var libraries = []string{"/usr/lib", "/usr/local/lib", "/usr/include", "/usr/share/doc", "/usr/share/man", "/usr/share/locale", "/var/lib", "/lib"}

// Layers builds up the files of an image, a layer at a time, in little memory.
type Layers struct {
	Files map[string]File
	// texts counts the bytes of content that have been kept.
	texts    int
	unpacked int64
}

// Add applies a layer: a tar stream, which may be gzipped.
func (l *Layers) Add(ctx context.Context, layer io.Reader) error {
	stream, err := decompressed(layer)
	if err != nil {
		return err
	}
	added, removed := map[string]File{}, map[string]bool{}
	for archive := tar.NewReader(stream); ctx.Err() == nil; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			l.merge(added, removed)
			_, err = io.Copy(io.Discard, io.LimitReader(stream, 1<<20)) // a checksum is checked at the very end
			return err
		} else if err != nil {
			return err
		}
		l.unpacked += header.Size
		if len(l.Files)+len(added)+len(removed) >= maxFiles || l.unpacked > maxUnpacked {
			return fmt.Errorf("the image is over the limit of %d files or %d GiB", maxFiles, maxUnpacked>>30)
		}
		name := path.Clean("/" + header.Name)
		switch dir, base := path.Split(name); {
		case base == opaqueWhiteout:
			removed[dir] = true
		case strings.HasPrefix(base, whiteout):
			removed[dir+base[len(whiteout):]], removed[dir+base[len(whiteout):]+"/"] = true, true
		case header.Typeflag == tar.TypeLink:
			added[name] = l.linked(added, header)
		case name != "/":
			if added[name], err = l.read(name, header, archive); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func decompressed(data io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(data)
	switch magic, _ := buffered.Peek(4); {
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b}):
		return gzip.NewReader(buffered)
	case bytes.Equal(magic, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		return nil, errors.New("it is compressed with zstd, and starkube reads only gzip")
	}
	return buffered, nil
}

// linked is the file that a hard link shares.
func (l *Layers) linked(added map[string]File, header *tar.Header) File {
	target := path.Clean("/" + header.Linkname)
	if file, found := added[target]; found {
		return file
	}
	return l.Files[target]
}

func (l *Layers) read(name string, header *tar.Header, content io.Reader) (file File, err error) {
	file = File{Mode: header.FileInfo().Mode(), UID: int64(header.Uid), GID: int64(header.Gid), Text: header.Linkname}
	isLibrary := slices.ContainsFunc(libraries, func(dir string) bool { return strings.HasPrefix(name, dir+"/") })
	if !isLibrary && !strings.Contains(name, "/node_modules/") && !strings.Contains(name, "/site-packages/") {
		file.Text, err = l.keep(file, header.Size, content)
	}
	return file, err
}

// keep returns what is kept of a file's content. A program's never is, since nothing in an image runs.
func (l *Layers) keep(file File, size int64, content io.Reader) (string, error) {
	if !file.Mode.IsRegular() || file.Mode&0o111 != 0 || size > maxText || l.texts > maxTexts {
		return file.Text, nil
	}
	data := make([]byte, size)
	_, err := io.ReadFull(content, data)
	if !utf8.Valid(data) {
		return "", err
	}
	l.texts += len(data)
	return string(data), err
}

// merge drops what a layer removes from those below it. A key of removed that ends in a slash is all in that folder.
func (l *Layers) merge(added map[string]File, removed map[string]bool) {
	if l.Files == nil {
		l.Files = map[string]File{}
	}
	if len(removed) > 0 {
		maps.DeleteFunc(l.Files, func(name string, _ File) bool {
			for i, c := range name {
				if c == '/' && removed[name[:i+1]] {
					return true
				}
			}
			return removed[name]
		})
	}
	maps.Copy(l.Files, added)
}

// crowded is how many files below a folder make Shrink leave it out.
const crowded = 100

// Shrink keeps what tells a manifest's mistakes, for a file that is small enough to commit: the programs, the accounts,
// and the names in folders that are not crowded.
func (f *Facts) Shrink() {
	counts := map[string]int{}
	for name := range f.Files {
		counts[bulkFolder(name)]++
	}
	for name, file := range f.Files {
		dir := bulkFolder(name)
		switch {
		case dir != "" && counts[dir] > crowded && !strings.HasSuffix(path.Dir(name), "bin"):
			delete(f.Files, name)
			if _, listed := f.Files[dir]; !listed {
				f.Files[dir] = File{Mode: fs.ModeDir | 0o755}
			}
			f.Unknown = append(f.Unknown, dir)
		case file.Mode.IsRegular() && name != "/etc/passwd" && name != "/etc/group":
			file.Text = ""
			f.Files[name] = file
		}
	}
	slices.Sort(f.Unknown)
	f.Unknown = slices.Compact(f.Unknown)
}

// bulkFolder is the folder two levels down that a file is in, or nothing.
func bulkFolder(name string) string {
	if parts := strings.SplitN(name, "/", 4); len(parts) == 4 {
		return strings.Join(parts[:3], "/")
	}
	return ""
}
