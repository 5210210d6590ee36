"""The official image, after its docker-entrypoint.sh. There is no SQL: its clients are assumed."""

load("_common.star", "flags")

MARKER = "/var/lib/mysql/mariadb_upgrade_info"
PASSWORDS = [
    "MARIADB_ROOT_PASSWORD",
    "MARIADB_ROOT_PASSWORD_HASH",
    "MARIADB_ALLOW_EMPTY_ROOT_PASSWORD",
    "MARIADB_RANDOM_ROOT_PASSWORD",
    "MYSQL_ROOT_PASSWORD",
    "MYSQL_ALLOW_EMPTY_PASSWORD",
    "MYSQL_RANDOM_ROOT_PASSWORD",
]

def server(process):
    process.listen(int(flags(process.args).get("port", "3306")))
    process.write("[Note] mariadbd: ready for connections.\n", stderr = True)

def main(process):
    args = process.args[1:]
    if args and args[0] not in ("mariadbd", "mysqld") and not args[0].startswith("-"):
        return process.exec(args)
    if process.read_file(MARKER) == None:
        if not any([process.getenv(name) or process.getenv(name + "_FILE") for name in PASSWORDS]):
            process.write("[ERROR] [Entrypoint]: Database is uninitialized and password option is not specified\n", stderr = True)
            process.write("\tYou need to specify one of %s and %s\n" % (", ".join(PASSWORDS[:3]), PASSWORDS[3]), stderr = True)
            return 1
        process.write_file(MARKER, "simulated\n")
    return server(process)

image(
    "*/library/mariadb",
    user = 0,
    entrypoint = ["docker-entrypoint.sh"],
    command = ["mariadbd"],
    writes = ["/var/lib/mysql"],
    main = main,
    programs = {"mariadbd": server, "mysqld": server},
)
