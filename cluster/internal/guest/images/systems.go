package images

import (
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// buildTime is the date of every file in an image.
var buildTime = time.Date(2025, time.June, 1, 0, 0, 0, 0, time.UTC)

// The programs that the real images have. Those that are not simulated say so when they are run.
const (
	everywhere = `[ arch awk base64 basename cat chgrp chmod chown cksum clear cmp comm cp cut date dd df diff dirname dmesg du echo egrep env expand expr
		fallocate false fgrep find fold free grep groups gunzip gzip head hostname id install kill ln ls md5sum mkdir mkfifo mktemp more mount mv nice nl
		nohup nproc od paste pgrep pidof pkill printenv printf ps pwd readlink realpath rev rm rmdir sed seq setsid sh sha1sum sha256sum sha512sum shuf sleep sort
		split stat su sync sysctl tac tail tar tee test timeout top touch tr true truncate tty umount uname uniq unlink uptime watch wc which whoami xargs yes zcat`
	onlyBusyBox = `adduser arp ash bc busybox crond hexdump httpd ifconfig ip killall less lsof nc netstat nslookup ping route strings telnet
		traceroute tree unzip usleep vi wget xxd`
	onlyDebian = `apt apt-get bash dash dpkg getent perl useradd`
)

func scratch() (*files.Node, proc.Flavor) {
	root := files.Dir(0o755)
	for _, name := range []string{"null", "zero", "random", "urandom"} {
		root.Put("/dev/"+name, files.Device(name))
	}
	root.Ensure("/proc")
	root.Ensure("/sys")
	return root, proc.BusyBox
}

func skeleton(shell, folders string) *files.Node {
	root, _ := scratch()
	for folder := range strings.FieldsSeq(folders + " home root usr/bin usr/sbin var") {
		root.Ensure(folder)
	}
	root.Find("/root").Mode = fs.ModeDir | 0o700
	root.Put("/tmp", files.Dir(fs.ModeSticky|0o777))
	root.Put("/dev/shm", files.Dir(fs.ModeSticky|0o777))
	root.Put("/etc/passwd", files.File(0o644, "root:x:0:0:root:/root:"+shell+"\ndaemon:x:1:1:daemon:/usr/sbin:/bin/false\n"+
		"www-data:x:33:33:www-data:/var/www:/bin/false\nnobody:x:65534:65534:nobody:/home:/bin/false\n"))
	root.Put("/etc/group", files.File(0o644, "root:x:0:\ndaemon:x:1:\nwww-data:x:33:\nnogroup:x:65534:\n"))
	return root
}

func busybox() (*files.Node, proc.Flavor) {
	root := skeleton("/bin/sh", "lib var/spool var/www")
	install(root, "/bin", everywhere+" "+onlyBusyBox)
	install(root, "/usr/bin", "env")
	return root, proc.BusyBox
}

func oldBusybox() (*files.Node, proc.Flavor) {
	root, flavor := busybox()
	root.Find("/bin/nslookup").Program = "old-nslookup"
	return root, flavor
}

func alpine() (*files.Node, proc.Flavor) {
	root := skeleton("/bin/sh", "lib media mnt opt run srv usr/local/bin var/cache var/lib var/log")
	install(root, "/bin", everywhere+" "+onlyBusyBox)
	delete(root.Find("/bin").Children, "httpd") // these two are in busybox-extras
	delete(root.Find("/bin").Children, "telnet")
	install(root, "/usr/bin", "env getent")
	install(root, "/sbin", "apk")
	root.Put("/etc/os-release", files.File(0o644, "NAME=\"Alpine Linux\"\nID=alpine\nPRETTY_NAME=\"Alpine Linux\"\n"))
	return root, proc.BusyBox
}

func debian() (*files.Node, proc.Flavor) { return debianLike("Debian GNU/Linux", "debian"), proc.GNU }
func ubuntu() (*files.Node, proc.Flavor) { return debianLike("Ubuntu", "ubuntu"), proc.GNU }

func debianLike(name, id string) *files.Node {
	root := skeleton("/bin/bash", "boot media mnt opt run srv usr/lib usr/local/bin var/cache var/lib var/log")
	install(root, "/usr/bin", everywhere+" "+onlyDebian)
	for _, merged := range []string{"bin", "sbin", "lib"} {
		root.Put(merged, files.Link("usr/"+merged))
	}
	root.Put("/etc/os-release", files.File(0o644, fmt.Sprintf("PRETTY_NAME=%q\nNAME=%q\nID=%s\n", name, name, id)))
	return root
}

// install adds executables that stand for the simulated programs of those names.
func install(root *files.Node, dir, names string) {
	folder := root.Ensure(dir)
	for name := range strings.FieldsSeq(names) {
		folder.Put(name, &files.Node{Mode: 0o755, Program: name})
	}
}

func addUser(root *files.Node, name string, uid, gid int64) {
	passwd, group := root.Find("/etc/passwd"), root.Find("/etc/group")
	passwd.Data = fmt.Appendf(passwd.Data, "%s:x:%d:%d:%s:/home/%s:/bin/false\n", name, uid, gid, name, name)
	group.Data = fmt.Appendf(group.Data, "%s:x:%d:\n", name, gid)
	home := root.Ensure("/home/" + name)
	home.UID, home.GID = uid, gid
}
