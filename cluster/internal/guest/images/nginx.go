package images

import "github.com/starkube/starkube/cluster/internal/guest/files"

const nginxConfig = `user  nginx;
worker_processes  auto;

events {
    worker_connections  1024;
}

http {
    default_type  application/octet-stream;
    log_format  main  '$remote_addr - $remote_user [$time_local] "$request" '
                      '$status $body_bytes_sent "$http_referer" '
                      '"$http_user_agent" "$http_x_forwarded_for"';
    access_log  /var/log/nginx/access.log  main;

    include /etc/nginx/conf.d/*.conf;
}
`

const nginxSite = `server {
    listen       80;
    server_name  localhost;

    location / {
        root   /usr/share/nginx/html;
        index  index.html index.htm;
    }
}
`

const nginxPage = `<!DOCTYPE html>
<html>
<head>
<title>Welcome to nginx!</title>
</head>
<body>
<h1>Welcome to nginx!</h1>
<p>This page comes from a simulated nginx. Mount your own over /usr/share/nginx/html.</p>
</body>
</html>
`

func addNginx(root *files.Node) {
	install(root, "/usr/sbin", "nginx")
	install(root, "/usr/bin", "curl envsubst wget") // only the Alpine variant really has wget
	addUser(root, "nginx", 101, 101)
	root.Ensure("/var/cache/nginx")
	root.Put("/var/log/nginx/access.log", files.Link("/dev/stdout"))
	root.Put("/var/log/nginx/error.log", files.Link("/dev/stderr"))
	root.Put("/etc/nginx/nginx.conf", files.File(0o644, nginxConfig))
	root.Put("/etc/nginx/mime.types", files.File(0o644, "types {\n}\n"))
	root.Put("/etc/nginx/conf.d/default.conf", files.File(0o644, nginxSite))
	root.Put("/usr/share/nginx/html/index.html", files.File(0o644, nginxPage))
	root.Put("/usr/share/nginx/html/50x.html", files.File(0o644, "<h1>An error occurred.</h1>\n"))
}
