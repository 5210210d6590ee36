"""The official image, which is Alpine with bash in /usr/local/bin and none in /bin."""

load("_common.star", "tools")

def main(process):
    args = process.args[1:]
    process.exec(args if args and not args[0].startswith("-") else ["bash"] + args)

image("*/library/bash", like = "alpine", entrypoint = ["docker-entrypoint.sh"], command = ["bash"], main = main, programs = tools("bash"))
