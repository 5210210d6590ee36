package kubectl

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/kubectl/pkg/cmd/cp"
	cmdexec "k8s.io/kubectl/pkg/cmd/exec"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/utils/exec"

	"github.com/starkube/starkube/builtins/internal/kube"
)

// maxCopy bounds what is held in memory on its way into a container.
const maxCopy = 64 << 20

func cpCommand(r *run) *cobra.Command {
	return takeOver(cp.NewCmdCp(r.factory, r.streams), func(cmd *cobra.Command, args []string) error {
		return copyFiles(r, cmd, args)
	})
}

// copying moves files through the container's tar, as the library does on goroutines.
type copying struct {
	cluster    kube.Client
	factory    cmdutil.Factory
	streams    genericiooptions.IOStreams
	files      hostFiles
	containers containers

	cmd            *cobra.Command
	namespace, pod string
}

func copyFiles(r *run, cmd *cobra.Command, args []string) (err error) {
	if len(args) != 2 {
		return errors.New("source and destination are required")
	}
	c := copying{cluster: r.cluster, factory: r.factory, streams: r.streams, files: r.files, containers: r.containers, cmd: cmd}
	remote := -1
	for i, arg := range args {
		pod, file, found := strings.Cut(arg, ":")
		switch {
		case !found:
			continue
		case pod == "" || strings.Count(pod, "/") > 1:
			return errors.New("filespec must match the canonical format: [[namespace/]pod:]file/path")
		case remote >= 0:
			return errors.New("one of src or dest must be a local file specification")
		}
		c.namespace, c.pod = path.Split(pod)
		remote, args[i] = i, file
	}
	switch {
	case args[0] == "" || args[1] == "":
		return errors.New("filepath can not be empty")
	case remote == 0:
		return c.fromPod(args[0], args[1])
	case remote == 1:
		return c.toPod(args[0], args[1])
	}
	return errors.New("one of src or dest must be a remote file specification")
}

func (c copying) inPod(stdin io.Reader, stdout, stderr io.Writer, command ...string) (err error) {
	o := &cmdexec.ExecOptions{Command: command}
	o.PodName, o.ContainerName, o.Stdin, o.In, o.Out, o.ErrOut = c.pod, textFlag(c.cmd, "container"), stdin != nil, stdin, stdout, stderr
	if o.Namespace = strings.TrimSuffix(c.namespace, "/"); o.Namespace == "" {
		if o.Namespace, _, err = c.factory.ToRawKubeConfigLoader().Namespace(); err != nil {
			return err
		}
	}
	client, err := c.factory.KubernetesClientSet()
	if err != nil {
		return err
	}
	if o.Config, err = c.factory.ToRESTConfig(); err != nil {
		return err
	}
	o.PodClient = client.CoreV1()
	return c.containers.exec(o, false)
}

func (c copying) toPod(name, destination string) error {
	source, err := c.files.hostPath(name)
	if err != nil {
		return err
	}
	if _, err := os.Stat(source); err != nil {
		return fmt.Errorf("%s doesn't exist in local filesystem", name)
	}
	if c.inPod(nil, io.Discard, io.Discard, "test", "-d", destination) == nil {
		destination = path.Join(destination, filepath.Base(name))
	}
	destination = path.Clean(destination)
	archive, err := c.pack(source, path.Base(destination))
	if err != nil {
		return err
	}
	return c.inPod(archive, c.streams.Out, c.streams.ErrOut, "tar", "-xmf", "-", "-C", path.Dir(destination))
}

// pack leaves out the host's owners and times, so that the result is the same on every machine.
func (c copying) pack(source, name string) (*bytes.Buffer, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	err := filepath.Walk(source, func(file string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		header := &tar.Header{Name: name + filepath.ToSlash(strings.TrimPrefix(file, source)), Mode: int64(info.Mode().Perm()), ModTime: c.cluster.Now()}
		var data []byte
		switch {
		case info.IsDir():
			header.Typeflag = tar.TypeDir
		case info.Mode()&fs.ModeSymlink != 0:
			header.Typeflag = tar.TypeSymlink
			header.Linkname, err = os.Readlink(file)
		case !info.Mode().IsRegular():
			return nil
		case int64(archive.Len())+info.Size() > maxCopy:
			return fmt.Errorf("%s is larger than the limit of %d MiB", source, maxCopy>>20)
		default:
			data, err = os.ReadFile(file)
		}
		header.Size = int64(len(data))
		if err = cmp.Or(err, w.WriteHeader(header)); err == nil {
			_, err = w.Write(data)
		}
		return err
	})
	return &archive, cmp.Or(err, w.Close())
}

func (c copying) fromPod(source, name string) error {
	var archive bytes.Buffer
	// Like kubectl, this shows tar's complaints but ignores its status.
	if err := c.inPod(nil, &archive, c.streams.Out, "tar", "cf", "-", source); err != nil {
		if _, ran := errors.AsType[exec.ExitError](err); !ran {
			return err
		}
	}
	prefix := strings.TrimPrefix(path.Clean("/"+source), "/")
	for entries := tar.NewReader(&archive); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		rest, found := strings.CutPrefix(strings.TrimPrefix(path.Clean("/"+header.Name), "/"), prefix)
		if !found {
			return errors.New("tar contents corrupted")
		}
		if err := c.unpack(header, entries, filepath.Join(name, filepath.FromSlash(path.Clean("/"+rest)))); err != nil {
			return err
		}
	}
}

func (c copying) unpack(header *tar.Header, content io.Reader, name string) error {
	file, err := c.files.hostPath(name)
	switch {
	case err != nil:
		return err
	case header.Typeflag == tar.TypeDir:
		return os.MkdirAll(file, 0o755)
	case header.Typeflag == tar.TypeSymlink:
		fmt.Fprintf(c.streams.ErrOut, "warning: skipping symlink: %q -> %q\n", name, header.Linkname)
		return nil
	}
	data, err := io.ReadAll(content)
	if err := cmp.Or(err, os.MkdirAll(filepath.Dir(file), 0o755)); err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o666)
}
