"""The official image, whose default command is /bin/bash."""

load("_common.star", "language")

language("centos", "/bin/bash")
