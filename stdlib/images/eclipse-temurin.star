"""The official image, whose default command is jshell."""

load("_common.star", "language")

language("eclipse-temurin", "jshell")
