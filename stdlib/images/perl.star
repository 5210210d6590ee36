"""The official image, whose default command is perl."""

load("_common.star", "language")

language("perl", "perl")
