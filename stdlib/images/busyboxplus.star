"""An old BusyBox with curl."""

load("_common.star", "tools")

image("*/radial/busyboxplus", like = "busybox:1.28", command = ["/bin/sh"], programs = tools("curl"))
