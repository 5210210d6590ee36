"""The sidecar of kubernetes.io's replicated MySQL, which copies one server's data to the next. Its ncat does only that."""

DATA = "mysql/starkube.json"

def option(process, name, default = None):
    for i, arg in enumerate(process.args):
        if arg.startswith(name + "="):
            return arg.partition("=")[2]
        if arg == name and i + 1 < len(process.args):
            return process.args[i + 1]
    return default

def xtrabackup(process):
    if "--backup" in process.args:
        process.write(process.read_file("/var/lib/mysql/" + DATA) or "")
    elif "--prepare" not in process.args:
        return process.exec()
    process.write("completed OK!\n", stderr = True)
    return 0

def xbstream(process):
    folder, data = option(process, "-C", "."), process.read()
    if not data or process.run(["mkdir", "-p", folder + "/mysql"])[0] != 0:
        return 1
    process.write_file(folder + "/" + DATA, data)
    process.write_file(folder + "/xtrabackup_binlog_info", "mysql-bin.000001\t154\n")
    return 0

def ncat(process):
    command = option(process, "-c")
    operands = [arg for arg in process.args[1:] if not arg.startswith("-") and arg != command]
    if "--listen" in process.args and command and len(operands) == 1:
        return process.listen(int(operands[0]), lambda _: process.run(["sh", "-c", command])[1], raw = True)
    if "--recv-only" not in process.args or len(operands) != 2:
        return process.exec()
    data = process.send(operands[0], int(operands[1]), "")
    process.write(data or "Ncat: cannot connect to %s\n" % operands[0], stderr = not data)
    return 0 if data else 1

image(
    "gcr.io/google-samples/xtrabackup",
    like = "debian",
    programs = {"xtrabackup": xtrabackup, "xbstream": xbstream, "ncat": ncat, "mysql": None},
)
