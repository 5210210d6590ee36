"""The official image, whose default command is bash."""

load("_common.star", "language")

language("golang", "bash", workdir = "/go", env = {"GOPATH": "/go"})
