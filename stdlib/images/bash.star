"""The official image, which is Alpine with bash in /usr/local/bin and none in /bin."""

load("_common.star", "tools")

image("*/library/bash", like = "alpine", command = ["bash"], programs = tools("bash"))
