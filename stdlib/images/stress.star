"""The load of kubernetes.io's "Assign CPU Resources"."""

load("_common.star", "flags")

def main(process):
    given = flags(process.args)
    process.use(cpu = given.get("cpus", "0"), memory = given.get("mem-total", "0"))
    process.idle()

image("*/vish/stress", like = "scratch", entrypoint = ["/stress"], main = main)
