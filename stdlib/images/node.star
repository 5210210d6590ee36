"""The official image, whose default command is node."""

load("_common.star", "language")

language("node", "node")
