package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/spf13/cobra"

	"github.com/starkube/starkube/internal/imagefacts"
)

func newImagesCommand() *cobra.Command {
	var manifests []string
	lock := &cobra.Command{
		Use:   "lock FILE [IMAGE...]",
		Short: "Record what the registries say of some images, for --images",
		Long: `Download images with your Docker credentials, and record their users, commands, variables, ports and programs in FILE.
Nothing is run. With no image and no -f, those in FILE are asked for again.`,
		Example: "  starkube images lock images.lock example.com/shop:1.2\n  helm template ./chart | starkube images lock images.lock -f -",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError{errors.New("images lock takes the name of the lock file")}
			}
			found, err := imagesIn(manifests)
			if err != nil {
				return usageError{err}
			}
			return lockImages(args[0], slices.Concat(args[1:], found))
		},
	}
	lock.Flags().StringArrayVarP(&manifests, "filename", "f", nil, "also take the images in this manifest, or with - in standard input")
	command := &cobra.Command{Use: "images", Short: "Record the facts of real images"}
	command.AddCommand(lock)
	return command
}

var imageField = regexp.MustCompile(`\bimage["']?:[ \t]*["']?([a-z0-9][\w./:@-]*)`)

func imagesIn(manifests []string) (images []string, _ error) {
	for _, file := range manifests {
		read := func() ([]byte, error) { return readFile(file) }
		if file == "-" {
			read = func() ([]byte, error) { return readScript(os.Stdin) }
		}
		text, err := read()
		if err != nil {
			return nil, err
		}
		for _, match := range imageField.FindAllSubmatch(text, -1) {
			images = append(images, string(match[1]))
		}
	}
	return images, nil
}

// lockImages keeps what it could learn, also if it could not learn everything.
func lockImages(file string, images []string) (failure error) {
	ctx, stop := interruptible()
	defer stop()
	locked := map[string]*imagefacts.Facts{}
	if text, err := readFile(file); !errors.Is(err, fs.ErrNotExist) {
		earlier, parseErr := imagefacts.ParseLock(text)
		if err := cmp.Or(err, parseErr); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		maps.Copy(locked, earlier)
	}
	if len(images) == 0 {
		images = slices.Collect(maps.Keys(locked))
	}
	if len(images) == 0 {
		return usageError{errors.New("name some images, or a manifest with -f")}
	}
	slices.Sort(images)
	for _, image := range slices.Compact(images) {
		if !strings.ContainsAny(path.Base(image), ":@") {
			image += ":latest"
		}
		facts, err := askRegistry(ctx, image)
		switch {
		case err != nil:
			failure = errors.Join(failure, fmt.Errorf("%s: %w", image, err))
			continue
		case facts.Missing:
			fmt.Println(image, "does not exist")
		default:
			fmt.Println(image, "is recorded")
		}
		locked[image] = facts
	}
	return errors.Join(failure, os.WriteFile(file, imagefacts.FormatLock(locked), 0o666))
}

func askRegistry(ctx context.Context, image string) (*imagefacts.Facts, error) {
	reference, err := name.ParseReference(image)
	if err != nil {
		return nil, err
	}
	found, err := remote.Image(reference, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if refusal, ok := errors.AsType[*transport.Error](err); ok && refusal.StatusCode == http.StatusNotFound {
		return &imagefacts.Facts{Missing: true}, nil
	} else if err != nil {
		return nil, err
	}
	config, configErr := found.RawConfigFile()
	layers, err := found.Layers()
	if err := cmp.Or(configErr, err); err != nil {
		return nil, err
	}
	var files imagefacts.Layers
	for _, layer := range layers {
		var content io.ReadCloser
		if content, err = layer.Uncompressed(); err == nil {
			err = errors.Join(files.Add(ctx, content), content.Close())
		}
		if err != nil {
			return nil, err
		}
	}
	facts := &imagefacts.Facts{Files: files.Files}
	facts.Shrink()
	return facts, facts.SetConfig(config)
}

// lockFlag reads its file at once, so that a faulty one is a mistake on the command line.
type lockFlag struct {
	path string
	text []byte
}

func (f *lockFlag) String() string { return f.path }
func (f *lockFlag) Type() string   { return "string" }

func (f *lockFlag) Set(file string) (err error) {
	if f.text, err = readFile(file); err != nil {
		return err
	}
	if _, err := imagefacts.ParseLock(f.text); err != nil {
		return err
	}
	f.path, err = filepath.Abs(file)
	return err
}
