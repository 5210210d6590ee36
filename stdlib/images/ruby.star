"""The official image, whose default command is irb."""

load("_common.star", "language")

language("ruby", "irb")
