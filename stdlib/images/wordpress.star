"""The official image with Apache, as far as its installer: it needs its database, and the password for that."""

load("_common.star", "accepts", "official", "tag")

def page(title):
    return "<!DOCTYPE html>\n<html><head><title>%s</title></head><body><h1>%s</h1></body></html>\n" % (title, title)

def serve(process):
    if "fpm" in tag(process) or "cli" in tag(process) or process.read_file("/etc/apache2/ports.conf") != None:
        return process.exec()

    def setting(name, default):
        file = process.getenv("WORDPRESS_DB_%s_FILE" % name)
        return (process.read_file(file) or "").rstrip("\r\n") if file else process.getenv("WORDPRESS_DB_" + name, default)

    def has_database():
        host, _, port = setting("HOST", "mysql").partition(":")
        port = int(port) if port.isdigit() else 3306
        login = {"User": setting("USER", "example username"), "Password": setting("PASSWORD", "example password")}
        reply = process.send(host, port, json.encode(dict(login, Database = setting("NAME", "wordpress"))))
        result = json.decode(reply or "", None)
        return not result["Error"] if type(result) == "dict" else accepts(process, host, port)

    def answer(request):
        if request.path != "/" and not request.path.endswith(".php"):
            return None
        if not any([name.startswith("WORDPRESS_") for name in process.env]):
            next, title = "/wp-admin/setup-config.php", "WordPress &rsaquo; Setup Configuration File"
        elif has_database():
            next, title = "/wp-admin/install.php", "WordPress &rsaquo; Installation"
        else:
            return 500, page("Error establishing a database connection"), {"Content-Type": "text/html"}
        if request.path != next:
            return 302, "", {"Location": "http://" + request.host + next}
        return 200, page(title), {"Content-Type": "text/html"}

    return process.listen(80, answer)

image("*/library/wordpress", user = 0, workdir = "/var/www/html", main = official(["apache2-foreground"], serve))
