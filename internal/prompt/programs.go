package prompt

import (
	"slices"
	"strings"
)

// Administers reports whether a program changes the machine that it runs on, or the containers that run there.
func Administers(program string) bool {
	return slices.Contains(strings.Fields(`sudo su doas apt apt-get apt-key apt-mark dpkg yum dnf rpm zypper pacman apk snap brew
		systemctl service modprobe sysctl swapoff iptables ufw hostnamectl reboot shutdown
		kubeadm kubelet docker docker-compose podman nerdctl crictl ctr`), program)
}

// IsEditorOrPager reports whether a program is one of the usual editors and pagers.
func IsEditorOrPager(program string) bool {
	return slices.Contains(strings.Fields("vi vim nvim view nano pico emacs micro code less more"), program)
}
