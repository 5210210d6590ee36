package imagefacts

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
)

// copy is COPY and ADD.
func (b *builder) copy(in instruction, words []string) error {
	if len(words) < 2 {
		return fmt.Errorf("%s requires at least two arguments", in.name)
	}
	sources, last := words[:len(words)-1], words[len(words)-1]
	destination := b.absolute(last)
	intoFolder := strings.HasSuffix(last, "/") || path.Base(last) == "." || len(sources) > 1 || b.Files[destination].Mode.IsDir()
	for _, source := range sources {
		target := destination
		if intoFolder {
			target = path.Join(destination, path.Base(source))
		}
		isRemoteOrUnpacked := in.name == "ADD" && (strings.Contains(source, "://") || strings.Contains(source, ".tar") || strings.HasSuffix(source, ".tgz"))
		switch {
		case in.document != nil:
			b.Files[target] = owned(in, File{Mode: 0o644, Text: *in.document})
		case in.flags["from"] == "" && !isRemoteOrUnpacked:
			if err := b.copyFromContext(in, source, destination, intoFolder); err != nil {
				return err
			}
		case isRemoteOrUnpacked || strings.ContainsAny(source, "*?[") || strings.HasSuffix(source, "/") || path.Base(source) == ".":
			b.Unknown = append(b.Unknown, destination)
		case intoFolder && destination != "/":
			// Another stage made it, so it may be a program, or a folder whose files go here.
			b.Unknown = append(b.Unknown, destination, target)
		default:
			b.Unknown = append(b.Unknown, target)
		}
	}
	return nil
}

func (b *builder) copyFromContext(in instruction, source, destination string, intoFolder bool) error {
	matches, err := fs.Glob(b.Context, path.Clean("./"+strings.TrimLeft(source, "/")))
	if err == nil && len(matches) == 0 && !strings.ContainsAny(source, "*?[") {
		err = fmt.Errorf("%q: not found", path.Clean("/"+source))
	}
	for _, match := range matches {
		err = errors.Join(err, fs.WalkDir(b.Context, match, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			below, _ := strings.CutPrefix(name, match+"/")
			target := path.Join(destination, below)
			switch {
			case entry.Name() == ".git" && entry.IsDir():
				return fs.SkipDir
			case name != match:
			case intoFolder && !entry.IsDir():
				target = path.Join(destination, path.Base(name))
			default:
				target = destination
			}
			return b.copyEntry(in, name, entry, target)
		}))
	}
	return err
}

func (b *builder) copyEntry(in instruction, name string, entry fs.DirEntry, target string) error {
	info, err := entry.Info()
	switch {
	case err != nil:
		return err
	case len(b.Files) >= maxFiles:
		return fmt.Errorf("the image is over the limit of %d files", maxFiles)
	case entry.IsDir():
		b.Files[target] = owned(in, File{Mode: fs.ModeDir | 0o755})
		return nil
	case !info.Mode().IsRegular():
		b.Unknown = append(b.Unknown, target)
		return nil
	}
	file := owned(in, File{Mode: info.Mode().Perm()})
	content, err := b.Context.Open(name)
	if err != nil {
		return err
	}
	file.Text, err = b.texts.keep(file, info.Size(), content)
	b.Files[target] = file
	return errors.Join(err, content.Close())
}

// owned applies --chown and --chmod. An owner who is given by name may be anyone, so anyone may write.
func owned(in instruction, file File) File {
	if mode, err := strconv.ParseUint(in.flags["chmod"], 8, 9); err == nil {
		file.Mode = file.Mode.Type() | fs.FileMode(mode)
	} else if strings.Contains(in.flags["chmod"], "+x") {
		file.Mode |= 0o111
	}
	if owner := in.flags["chown"]; owner != "" {
		user, group, _ := strings.Cut(owner, ":")
		var err error
		if file.UID, err = strconv.ParseInt(user, 10, 64); err != nil {
			file.Mode |= 0o222
		}
		file.GID, _ = strconv.ParseInt(group, 10, 64)
	}
	return file
}
