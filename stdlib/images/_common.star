"""What several models share. No image's name starts with an underscore."""

def flags(args):
    """Returns the flags of a Go program: -name=value, -name value, or "true" for one without a value."""
    found, last = {}, None
    for arg in args:
        if arg.startswith("-"):
            name, attached, value = arg.lstrip("-").partition("=")
            found[name] = value if attached else "true"
            last = None if attached else name
        elif last:
            found[last] = arg
            last = None
    return found

def log(process, text):
    """Writes a line as Go's log package does."""
    process.write(time.now().format("2006/01/02 15:04:05 ") + text + "\n", stderr = True)

def tools(names):
    """Returns programs for image() that are starkube's own. One that is not simulated says so when it is run."""
    return {name: None for name in names.split()}

def remote_address(request):
    """Returns the client's address with a port. Connections have none here, so it is the first ephemeral one."""
    return request.client + ":32768"

def pod_address(process):
    """Returns the address that /etc/hosts gives the pod."""
    for line in (process.read_file("/etc/hosts") or "").splitlines():
        if process.hostname in line.split()[1:]:
            return line.split()[0]
    return "127.0.0.1"

def serve_hostname(process):
    """Answers every request with the host's name."""
    port = int(flags(process.args).get("port", "9376"))

    def answer(request):
        log(process, "HTTP request from " + remote_address(request))
        return process.hostname

    process.listen(port, answer)
    log(process, "Serving on port %d." % port)

def interpreter(process):
    """Ends at once unless it is given a program."""
    if len(process.args) > 1 or process.read().strip():
        return process.exec()  # what the user's own code does is assumed
    return 0

def language(name, command, **more):
    """Declares an official image whose default command reads a program from its input, and so ends at once without one."""
    programs = {} if command.endswith("bash") else {command: interpreter}
    image("*/library/" + name, user = 0, command = [command], programs = programs, **more)

def official(servers, serve):
    """Returns a main that does what docker-entrypoint.sh does: flags go to the server, and any other command is run."""

    def main(process):
        name = process.args[0].split("/")[-1]
        if name in servers:
            return serve(process)
        if "entrypoint" not in name:
            return process.exec()
        return serve(process) if len(process.args) == 1 or process.args[1].startswith("-") else process.exec(process.args[1:])

    return main

def accepts(process, host, port):
    """Reports whether a connection to a port succeeds."""
    return process.run(["sh", "-c", 'nc -z -w 5 "$0" "$1" 2>/dev/null', host, str(port)])[0] == 0

def as_json(value, status = 200):
    """Returns a handler's answer of indented JSON."""
    return status, json.encode_indent(value, indent = "  ") + "\n", {"Content-Type": "application/json"}

def tag(process):
    """Returns the tag of the container's image."""
    return process.image.split("@")[0].split("/")[-1].partition(":")[2] or "latest"
