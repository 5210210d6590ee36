title = "Run a command once"
topic = "pods"
task = """
Run a busybox pod called greeter that prints "hello" once, ends, and is not
started again.
"""

checks = [
    (1, "it has printed hello", lambda: assert.eq(logs("greeter").strip(), "hello")),
    (1, "it has ended for good", lambda: wait("pod/greeter", "Succeeded", timeout = 60)),
]

hints = [
    "What follows -- in kubectl run is given to the container.",
    "A pod's restartPolicy is Always unless you say otherwise.",
]

solution = "kubectl run greeter --image=busybox --restart=Never -- echo hello"

wrong = [
    solution.replace(" --restart=Never", ""),
]
