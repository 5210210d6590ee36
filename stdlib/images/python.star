"""The official image, whose default command is python3."""

load("_common.star", "language")

language("python", "python3")
