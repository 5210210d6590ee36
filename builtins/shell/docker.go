package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/starkube/starkube/builtins/internal/files"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/imagefacts"
	"github.com/starkube/starkube/internal/scripttext"
)

// docker stands in for docker build and docker tag, where the host's own docker is absent or may not run.
type docker struct {
	cluster *cluster.Cluster
	// built holds the images that are not in the cluster until they are loaded, by name and tag.
	built map[string]*imagefacts.Facts
}

func tagged(image string) string {
	if strings.Contains(path.Base(image), ":") {
		return image
	}
	return image + ":latest"
}

func (d *docker) run(_ context.Context, command *cluster.Command) int {
	args := command.Args[1:]
	if len(args) > 0 && (args[0] == "image" || args[0] == "buildx") {
		args = args[1:]
	}
	var err error
	switch {
	case len(args) > 0 && args[0] == "build":
		err = d.build(command, args[1:])
	case len(args) == 3 && args[0] == "tag" && d.built[tagged(args[1])] != nil:
		d.built[tagged(args[2])] = d.built[tagged(args[1])]
	default:
		fmt.Fprintln(command.Stderr, "docker: not simulated; start the line with ! to run it on this machine for real, "+
			"or in a script use --allow-host. Only build, and tag of what was built, are simulated")
		return 126
	}
	if err != nil {
		fmt.Fprintln(command.Stderr, "ERROR: failed to build:", err)
		return 1
	}
	return 0
}

func (d *docker) build(command *cluster.Command, args []string) error {
	var build imagefacts.Build
	flags := pflag.NewFlagSet("docker build", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	tags := flags.StringArrayP("tag", "t", nil, "")
	file := flags.StringP("file", "f", "", "")
	flags.StringVar(&build.Target, "target", "", "")
	flags.StringArrayVar(&build.Args, "build-arg", nil, "")
	flags.BoolP("quiet", "q", false, "")
	for _, name := range []string{"no-cache", "pull", "load", "rm"} {
		flags.Bool(name, false, "")
	}
	for _, name := range []string{"platform", "progress", "label", "network"} {
		flags.StringArray(name, nil, "")
	}
	if err := flags.Parse(args); err != nil {
		return fmt.Errorf("%w, or starkube does not simulate it", err)
	}
	if flags.NArg() != 1 {
		return errors.New("docker build requires 1 argument")
	}
	text, err := files.Through(command.Resolve).ReadFile(cmp.Or(*file, path.Join(flags.Arg(0), "Dockerfile")))
	if err != nil {
		return err
	}
	dir, err := command.Resolve(flags.Arg(0))
	if err != nil {
		return err
	}
	context, err := os.OpenRoot(dir)
	if err != nil {
		return fmt.Errorf("path %q not found", flags.Arg(0))
	}
	defer func() { _ = context.Close() }()
	build.Dockerfile, build.Context = scripttext.Decode(string(text)), context.FS()
	facts, err := imagefacts.ReadDockerfile(build)
	if err != nil {
		return err
	}
	facts.IsBuilt = true
	for _, tag := range *tags {
		d.built[tagged(tag)] = facts
		fmt.Fprintf(command.Stderr, "Read the Dockerfile as %s. Nothing was run.\n", tagged(tag))
	}
	if slices.Contains(facts.Unknown, "/") {
		fmt.Fprintln(command.Stderr, "Its RUN instructions are assumed to succeed, and to install whatever a container then runs.")
	}
	return nil
}
