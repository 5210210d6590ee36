package main

import (
	"archive/tar"
	"bytes"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// shopImage runs as root, and has had its shell removed by its second layer.
func shopImage() v1.Image {
	layer := func(modes map[string]int64) v1.Layer {
		var data bytes.Buffer
		archive := tar.NewWriter(&data)
		for file, mode := range modes {
			_ = archive.WriteHeader(&tar.Header{Name: file, Mode: mode, Size: 2})
			_, _ = io.WriteString(archive, "v3")
		}
		_ = archive.Close()
		return must(tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data.Bytes())), nil }))
	}
	image := must(mutate.AppendLayers(empty.Image,
		layer(map[string]int64{"bin/sh": 0o755, "bin/printenv": 0o755, "app/shop": 0o755, "app/VERSION": 0o644}),
		layer(map[string]int64{"bin/.wh.sh": 0})))
	return must(mutate.Config(image, v1.Config{
		Entrypoint: []string{"/app/shop"}, Env: []string{"MODE=web"}, ExposedPorts: map[string]struct{}{"8080/tcp": {}},
	}))
}

const mistakes = `
def outcome(name, container = {}, spec = {}):
    container = dict(container, name = "main", image = IMAGE)
    apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": dict(spec, restartPolicy = "Never", containers = [container])})
    sleep("30s")
    status = get("pod/" + name).status.containerStatuses[0]
    return "ready" if status.ready else str(status.state)

assert.eq(outcome("fine", {"readinessProbe": {"httpGet": {"port": 8080}}}), "ready")
assert.eq(exec("fine", ["printenv", "MODE"]), "web\n")
assert.contains(outcome("port", {"ports": [{"containerPort": 80}], "readinessProbe": {"httpGet": {"port": 80}}}), "running")
assert.contains(outcome("typo", {"command": ["/app/shpo"]}), "no such file or directory")
assert.contains(outcome("shell", {"command": ["sh", "-c", "/app/shop"]}), "executable file not found")
assert.contains(outcome("root", {"securityContext": {"runAsNonRoot": True}}), "image will run as root")
assert.contains(outcome("hidden", {"volumeMounts": [{"name": "v", "mountPath": "/app"}]}, {"volumes": [{"name": "v", "emptyDir": {}}]}), "no such file")
`

func TestARealImageRevealsAManifestsMistakes(t *testing.T) {
	dir, image := t.TempDir(), shopImage()
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	shop := strings.TrimPrefix(server.URL, "http://") + "/shop"
	tag := must(name.NewTag(shop + ":1"))
	for _, err := range []error{
		remote.Write(tag, image),
		tarball.WriteToFile(filepath.Join(dir, "shop.tar"), tag, image),
		must(layout.Write(filepath.Join(dir, "oci"), empty.Index)).AppendImage(image),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	writeFile(t, filepath.Join(dir, "cut.tar"), string(must(os.ReadFile(filepath.Join(dir, "shop.tar")))[:1200]))
	writeFile(t, filepath.Join(dir, "Dockerfile"), "FROM golang AS build\r\nRUN go build\r\nFROM scratch\r\nARG MODE=web\r\nENV MODE=${MODE}\r\n"+
		"COPY --from=build /bin/printenv /bin/printenv\r\nCOPY --from=build /out/shop \\\r\n  /app/shop\r\nEXPOSE 8080\r\nENTRYPOINT [\"/app/shop\"]\r\n")
	run := func(args ...string) (string, error) {
		command := starkube(t, args...)
		command.Dir, command.Env = dir, append(command.Env, "DOCKER_CONFIG="+dir, "HOME="+dir)
		out, err := command.CombinedOutput()
		return string(out), err
	}
	if out, err := run("images", "lock", "images.lock", shop+":1", shop+":2"); err != nil || !strings.Contains(out, ":2 does not exist") {
		t.Fatalf("lock: %v: %s", err, out)
	}
	server.Close()
	for source, flags := range map[string][]string{
		`image(IMAGE, archive="shop.tar")`:                                                                   nil,
		`image(IMAGE, archive="oci", paths=["/"])`:                                                           nil,
		`image(IMAGE, dockerfile="Dockerfile")`:                                                              nil,
		`sh("docker build -t %s . && kind load docker-image %s" % (IMAGE, IMAGE))`:                           nil,
		`run("gone", IMAGE[:-1] + "2"); sleep(9); assert.contains(str(get("pod/gone").status), "not found")`: {"--images", "images.lock"},
	} {
		if out, err := run(append([]string{"run", "-c", "IMAGE = '" + shop + ":1'\n" + source + mistakes}, flags...)...); err != nil {
			t.Errorf("%s: %v: %s", source, err, out)
		}
	}
	for source, want := range map[string]string{
		`image("a", archive="cut.tar")`:        "cut.tar: the archive is damaged",
		`image("a", archive="Dockerfile")`:     "Dockerfile: the archive is damaged",
		`image("a", archive="/etc")`:           "outside the script's folder",
		`image("a", dockerfile="images.lock")`: "images.lock: line 1: ",
	} {
		if out, err := run("run", "-c", source); err == nil || !strings.Contains(out, want) {
			t.Errorf("%s: got %v: %s", source, err, out)
		}
	}
}
