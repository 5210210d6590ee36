package images

import (
	"path"
	"strings"
	"sync"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// StandIn is the command of an image whose own is unknown. The runtime runs the model's Behaviour for it.
const StandIn = "/entrypoint"

// Unmodelled names the stand-in even where a model's main has taken its path.
const Unmodelled = "//"

const apiServerName = "kube-apiserver"

// builtin is an image that has a model. The second of two systems is for the tags that say alpine, or for busybox up to 1.28.
type builtin struct {
	name     string
	versions versions
	systems  []system
	// ofKubernetes marks the images of the Kubernetes project, whose tags read v1.37.0 or v20230407-3a5f1c.
	ofKubernetes bool
	Model
	// add puts the image's own programs and files on top of its system's.
	add func(root *files.Node)
	// entrypointScripts are the paths at which the real image has its entrypoint, for the commands that name it.
	entrypointScripts string
}

// system returns the files of a Linux distribution, and whose programs they are.
type system func() (*files.Node, proc.Flavor)

const officialEntrypoint = "/usr/local/bin/docker-entrypoint.sh"

var builtins = []builtin{
	define(builtin{name: "busybox", versions: versions{1, 1, 40, 9}, Model: Model{Command: []string{"sh"}, Size: 2_200_000}}, busybox, oldBusybox),
	define(builtin{name: "alpine", versions: versions{2, 3, 30, 15}, Model: Model{Command: []string{"/bin/sh"}, Size: 3_700_000}}, alpine),
	define(builtin{name: "ubuntu", versions: versions{10, 30, 10, 9}, Model: Model{Command: []string{"/bin/bash"}, Size: 29_700_000}}, ubuntu),
	define(builtin{name: "debian", versions: versions{6, 15, 15, 9}, Model: Model{Command: []string{"bash"}, Size: 49_300_000}}, debian),
	define(builtin{
		name: "nginx", versions: versions{1, 1, 35, 15}, add: addNginx, entrypointScripts: "/docker-entrypoint.sh",
		Model: Model{Command: []string{"nginx", "-g", "daemon off;"}, Size: 72_200_000},
	}, debian, alpine),
	define(builtin{
		name: "httpd", versions: versions{2, 2, 4, 80}, add: addApache,
		Model: Model{Command: []string{"httpd-foreground"}, WorkingDir: "/usr/local/apache2", Size: 58_500_000},
	}, debian, alpine),
	define(builtin{
		name: "curlimages/curl", versions: versions{7, 9, 90, 9}, add: addCurl, entrypointScripts: "/entrypoint.sh",
		Model: Model{Entrypoint: []string{"curl-entrypoint"}, Command: []string{"curl"}, User: "curl_user", WorkingDir: "/home/curl_user", Size: 10_300_000},
	}, alpine),
	define(builtin{
		name: "pause", versions: versions{0, 4, 15, 9}, add: func(root *files.Node) { install(root, "/", "pause") },
		Model: Model{Entrypoint: []string{"/pause"}, User: "65535", Size: 320_000},
	}, scratch),
	define(builtin{
		name: "redis", versions: versions{2, 10, 12, 30}, add: database("redis", "redis-server redis-cli", "/data"),
		entrypointScripts: officialEntrypoint,
		Model:             Model{Entrypoint: []string{"redis-entrypoint"}, Command: []string{"redis-server"}, WorkingDir: "/data", Size: 45_000_000},
	}, debian, alpine),
	define(builtin{
		name: "mysql", versions: versions{5, 10, 9, 60}, add: addMySQL, entrypointScripts: officialEntrypoint,
		Model: Model{Entrypoint: []string{"mysql-entrypoint"}, Command: []string{"mysqld"}, Size: 236_000_000},
	}, debian),
	define(builtin{
		name: "postgres", versions: versions{8, 22, 30, 30}, add: addPostgres, entrypointScripts: officialEntrypoint,
		Model: Model{Entrypoint: []string{"postgres-entrypoint"}, Command: []string{"postgres"}, Size: 156_000_000},
	}, debian, alpine),
	define(builtin{
		name: "polinux/stress", versions: versions{1, 1, 0, 9}, add: func(root *files.Node) { install(root, "/usr/local/bin", "stress") },
		Model: Model{Command: []string{"/bin/sh"}, Size: 4_000_000},
	}, alpine),
	component("coredns/coredns"), component("etcd"), apiServer(), component("kube-controller-manager"), component("kube-scheduler"),
	component("kube-proxy"),
}

// component is the image of a part of the cluster itself. The cluster does its work, so the container only has to run.
func component(name string) builtin {
	return define(builtin{
		name: name, versions: versions{0, 9, 99, 99}, ofKubernetes: true,
		add: func(root *files.Node) {
			root.Put("/usr/local/bin/"+path.Base(name), &files.Node{Mode: 0o755, Program: StandIn})
		},
		Model: Model{Entrypoint: []string{StandIn}, Size: 25_000_000, IsComponent: true},
	}, scratch)
}

func apiServer() builtin {
	b := component(apiServerName)
	b.Ports = []int32{6443}
	return b
}

// define builds each of the image's file systems once, when the first container needs it.
func define(b builtin, systems ...system) builtin {
	for _, base := range systems {
		build := sync.OnceValues(func() (*files.Node, proc.Flavor) {
			root, flavor := base()
			if b.add != nil {
				b.add(root)
			}
			if len(b.Entrypoint) > 0 && !strings.HasPrefix(b.Entrypoint[0], "/") {
				install(root, "/usr/local/bin", b.Entrypoint[0])
			}
			for script := range strings.FieldsSeq(b.entrypointScripts) {
				root.Put(script, &files.Node{Mode: 0o755, Program: path.Base(b.name) + "-entrypoint"})
			}
			return root.Freeze(buildTime), flavor
		})
		b.systems = append(b.systems, build)
	}
	return b
}

func (b *builtin) model(tag string) Model {
	build := b.systems[0]
	if strings.Contains(tag, "alpine") || b.name == "busybox" && tag >= "1.1" && tag < "1.29" {
		build = b.systems[len(b.systems)-1]
	}
	model := b.Model
	model.Root, model.Flavor = build()
	if version, _, _ := strings.Cut(tag, "-"); b.name == "nginx" && strings.HasPrefix(version, "1.") {
		model.Env = []string{"NGINX_VERSION=" + version + strings.Repeat(".0", max(2-strings.Count(version, "."), 0))}
	}
	if b.name == "postgres" || b.name == "redis" {
		model.Env = databaseVariables(b.name, tag)
	}
	return model
}

// standIn is the model of an unknown image.
func standIn() Model {
	ubuntu := find(builtins, "ubuntu").model("")
	return Model{Entrypoint: []string{StandIn}, Root: ubuntu.Root, Flavor: ubuntu.Flavor, Size: 50_000_000, Assumed: true}
}

func addCurl(root *files.Node) {
	install(root, "/usr/bin", "curl")
	addUser(root, "curl_user", 100, 101)
}

func addApache(root *files.Node) {
	install(root, "/usr/local/bin", "httpd-foreground apachectl")
	root.Put("/usr/local/apache2/htdocs/index.html", files.File(0o644, "<html><body><h1>It works!</h1></body></html>\n"))
}
