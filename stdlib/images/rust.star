"""The official image, whose default command is bash."""

load("_common.star", "language")

language("rust", "bash")
