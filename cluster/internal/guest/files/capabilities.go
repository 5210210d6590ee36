package files

import (
	"slices"
	"strings"
)

// Capabilities is a set of Linux capabilities, with the kernel's own bits.
type Capabilities uint64

// The capabilities that simulated programs ask for.
const (
	CapChown       Capabilities = 1 << 0
	CapDACOverride Capabilities = 1 << 1
	CapFOwner      Capabilities = 1 << 3
	CapKill        Capabilities = 1 << 5
	CapSetGID      Capabilities = 1 << 6
	CapSetUID      Capabilities = 1 << 7
	CapNetAdmin    Capabilities = 1 << 12
	CapNetRaw      Capabilities = 1 << 13
	CapSysAdmin    Capabilities = 1 << 21
	CapSysTime     Capabilities = 1 << 25

	// AllCapabilities is what a privileged container has, and usualCapabilities what any other starts with.
	AllCapabilities   Capabilities = 1<<41 - 1
	usualCapabilities Capabilities = 0xa80425fb
)

var capabilityNames = strings.Fields(`CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP LINUX_IMMUTABLE
	NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO SYS_CHROOT SYS_PTRACE SYS_PACCT SYS_ADMIN SYS_BOOT
	SYS_NICE SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE AUDIT_CONTROL SETFCAP MAC_OVERRIDE MAC_ADMIN SYSLOG WAKE_ALARM
	BLOCK_SUSPEND AUDIT_READ PERFMON BPF CHECKPOINT_RESTORE`)

// CapabilityNamed reads a name as a pod gives it. One that the runtime does not know stands for nothing.
func CapabilityNamed(name string) Capabilities {
	if name = strings.ToUpper(name); name == "ALL" {
		return AllCapabilities
	}
	if bit := slices.Index(capabilityNames, name); bit >= 0 {
		return 1 << bit
	}
	return 0
}

// Bounding is the set of capabilities that the user would have as root.
func (u *User) Bounding() Capabilities { return usualCapabilities ^ u.Toggled }

// SetBounding replaces that set.
func (u *User) SetBounding(set Capabilities) { u.Toggled = usualCapabilities ^ set }

// Can reports whether the user has a capability. Only root has any.
func (u *User) Can(capability Capabilities) bool { return u.UID == 0 && u.Bounding()&capability != 0 }
