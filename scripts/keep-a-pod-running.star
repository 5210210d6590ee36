# Why a pod ends up Completed, and how to keep it running
#
# A container lives exactly as long as its command. The command of an image such as ubuntu is a shell, which has no
# input and so exits at once. To have a pod to work in, give it a command that never ends.

load("@stdlib//checks.star", "ready", "restarts", "running")

def container_status(name):
    return get("pod", name).status.containerStatuses[0]

def pod(name, lines):
    """The manifest of a pod whose container has these lines too."""
    return """
apiVersion: v1
kind: Pod
metadata:
  name: %s
  labels:
    role: debug
spec:
  containers:
  - name: shell
    image: ubuntu:latest
""" % name + "".join(["    " + line + "\n" for line in lines])

def command_section(name):
    """What describe says of a pod's command."""
    text = describe("pod", name)
    return text[text.index("    Command:"):text.index("\n    State:")]

step("With nothing to do, the shell exits and the pod is Completed")
print(run("idle", "ubuntu", restart = "Never"))
print(wait("pod/idle", "Succeeded"))
assert.matches(container_status("idle"), {"state": {"terminated": {"reason": "Completed", "exitCode": 0}}})

step("Restarting does not help: it exits again, and the kubelet waits longer each time")
print(run("restless", "ubuntu"))
eventually(lambda: restarts("pod/restless") >= 3 and "CrashLoopBackOff" in str(get("pod/restless")))
print(get("pod/restless"))
assert.eq(container_status("restless").lastState.terminated.exitCode, 0)
delete(["pod/idle", "pod/restless"])

step("tail -f /dev/null waits for lines that never come, so the pod stays")
print(run("patient", "ubuntu", ["tail", "-f", "/dev/null"], restart = "Never"))
sleep("2m")
print(get("pod/patient"))
assert.true(running("pod/patient"))
assert.true(ready("pod/patient"))

step("That command is the container's first process, and others come and go beside it")
processes = exec("patient", ["ps", "-ef"])
print(processes.strip())
assert.matches(processes, r"(?m)^root +1 +0 .* tail -f /dev/null$")
assert.true(running("pod/patient"))

step("A manifest can give that command in three ways")
ways = {
    "in-brackets": ['command: ["tail", "-f", "/dev/null"]'],
    "one-per-line": ["command:", "- tail", "- -f", "- /dev/null"],
    "with-args": ['command: ["tail"]', 'args: ["-f", "/dev/null"]'],
}
for name, lines in ways.items():
    print("\n".join(lines))
    print(create(pod(name, lines)))
    print()
sleep("1h")
print(get("pods", selector = "role=debug"))
assert.eq(len(get("pods", selector = "role=debug")), 3)
assert.true(ready(get("pods", selector = "role=debug")))
assert.eq(restarts("pods"), 0)
for name in ways:
    assert.matches(exec(name, ["ps", "-ef"]), r"(?m)^root +1 +0 .* tail -f /dev/null$")

step("The first two are the same list; the third keeps the program apart from its arguments")
for name in ways:
    print(name)
    print(command_section(name))
assert.eq(command_section("in-brackets").split(), ["Command:", "tail", "-f", "/dev/null"])
assert.eq(command_section("one-per-line"), command_section("in-brackets"))
assert.eq(command_section("with-args").split(), ["Command:", "tail", "Args:", "-f", "/dev/null"])

step("As one word it fails: no shell splits it, and no program has that name")
print(create(pod("one-word", ['command: ["tail -f /dev/null"]'])))
eventually(lambda: container_status("one-word").lastState.terminated)
print(get("pod/one-word"))
failure = container_status("one-word").lastState.terminated
print(failure.message)
assert.matches(failure, {"reason": "StartError", "exitCode": 128})
assert.contains(failure.message, 'exec: "tail -f /dev/null"')
assert.true(not ready("pod/one-word"))
