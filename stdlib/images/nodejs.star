"""Distroless Node.js, which has no shell."""

load("_common.star", "interpreter")

image("gcr.io/distroless/nodejs*:latest", like = "scratch", entrypoint = ["/nodejs/bin/node"], main = interpreter)
image("gcr.io/distroless/nodejs*:nonroot", like = "scratch", user = 65532, entrypoint = ["/nodejs/bin/node"], main = interpreter)
