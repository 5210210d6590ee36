# nginx's refusals, and curl's options. The values are those of nginx 1.22 and curl 7.88.

def serve(config):
    wait(run("web", "nginx", ["sleep", "1d"]))
    exec("web", ["sh", "-c", 'echo "$0" >/etc/nginx/conf.d/default.conf; nginx', config])

def test_configurations_that_nginx_refuses():
    wait(run("web", "nginx", ["sleep", "1d"]))
    for body, want in {
        "listen 443 ssl; ssl_certificate /a.crt; ssl_certificate_key /a.key;": 'cannot load certificate "/a.crt"',
        "listen 443 ssl;": 'no "ssl_certificate" is defined for the "listen ... ssl" directive',
        "location /a { } location ^~ /a { }": 'duplicate location "/a"',
        "listen 80 default_server; } server { listen 80 default_server;": "a duplicate default server for 0.0.0.0:80",
        "proxy_read_timout 5s;": 'unknown directive "proxy_read_timout"',
        "client_max_body_size 1MB;": '"client_max_body_size" directive invalid value',
        "location ~ /a { proxy_pass http://127.0.0.1/b; }": '"proxy_pass" cannot have URI part',
        "location / { proxy_pass 127.0.0.1:1; }": "invalid URL prefix",
        "return 200 $PORT;": 'unknown "port" variable',
        "root /a; root /b;": '"root" directive is duplicate',
        "gzip true;": 'invalid value "true" in "gzip" directive, it must be "on" or "off"',
        "listen 80 ssl server_name a;": 'invalid parameter "server_name"',
        "index a location / { }": 'directive "index" is not terminated by ";"',
        "access_log /dev/stdout json;": 'unknown log format "json"',
        "access_log /logs/a.log;": 'open() "/logs/a.log" failed (2: No such file or directory)',
        "error_page 404 /a.html index b;": 'invalid value "/a.html"',
        "log_format a b;": '"log_format" directive is not allowed here',
        "location ~ /(?<id>.*) { set $a 1; return 200 $id$a$http_x; } access_log /dev/stdout main;": "test is successful",
    }.items():
        script = 'echo "server { $0 }" >/etc/nginx/conf.d/default.conf; nginx -t 2>&1; true'
        assert.contains(exec("web", ["sh", "-c", script, body]), want)

def test_the_stock_configuration_of_a_saved_container_still_works():
    wait(run("web", "nginx", ["sleep", "1d"]))
    script = "echo 'events {} http { access_log /var/log/nginx/access.log main; }' >/etc/nginx/nginx.conf; nginx -t 2>&1"
    assert.contains(exec("web", script), "test is successful")

def test_a_variable_in_proxy_pass_needs_a_resolver_and_a_full_name():
    expose(wait(run("back", "nginx", port=80)))
    serve("""server {
        set $short back; set $full back.default.svc.cluster.local;
        location = /none { proxy_pass http://$full/; }
        location = /short { resolver 10.96.0.10; proxy_pass http://$short/; }
        location = /full { resolver 10.96.0.10; proxy_pass http://$full/; }
    }""")
    assert.eq(exec("web", "for p in none short full; do curl -so /dev/null -w '%{http_code} ' localhost/$p; done"), "502 502 200 ")

ECHO = """server {
    location = /404 { return 404 gone; }
    location = /429 { return 429 busy; }
    location = /501 { return 501 never; }
    location = /loop { return 302 /loop; }
    location = /login { add_header Set-Cookie id=7; return 204; }
    location / { return 200 "$request_method $request_uri|$http_content_type|$http_content_length|$http_cookie|$http_host"; }
}"""

def test_what_curl_sends():
    serve(ECHO)
    for line, want in {
        "-d '' localhost": "POST /|application/x-www-form-urlencoded|0||localhost",
        "-G --data-urlencode 'a=b c' -d e=f localhost/x?z": "GET /x?z&e=f&a=b+c||||localhost",
        "--json {} localhost": "POST /|application/json|2||localhost",
        "-T /etc/hostname localhost/up/": "PUT /up/hostname||4||localhost",
        "--connect-to shop:80:localhost:80 shop": "GET /||||shop",
        "'localhost/{a,b}[08-09]'": "".join(["GET /%s||||localhost" % p for p in ["a08", "a09", "b08", "b09"]]),
        "-g 'localhost/[1-2]'": "GET /[1-2]||||localhost",
        "-c /tmp/jar localhost/login; curl -s -b /tmp/jar -b x=y localhost": "GET /|||id=7; x=y|localhost",
        "-F a=b localhost | cut -d';' -f1": "POST /|multipart/form-data\n",
        "--fail-with-body localhost/404; echo $?": "gone22\n",
        "-SL --max-redirs 2 localhost/loop 2>&1; true": "curl: (47) Maximum (2) redirects followed\n",
        "-o /tmp/a/b --create-dirs -w '%{http_version} %header{content-type} 9%%' localhost": "1.1 application/octet-stream 9%",
    }.items():
        assert.eq(exec("web", "curl -s " + line), want)

def test_what_curl_retries():
    serve(ECHO)
    for line, seconds in {
        "--retry 3 localhost/429": 7,
        "--retry 3 --retry-delay 2 nosuch": 6,
        "--retry 3 localhost/501": 0,
        "--retry 3 localhost:1": 0,
        "--retry 3 --retry-all-errors localhost/404": 0,
        "--retry 3 --retry-all-errors -f localhost/404": 7,
        "--retry 9 --retry-max-time 2 localhost/429": 3,
        "--connect-timeout 2 --max-time 30 10.96.9.9": 2,
    }.items():
        before = now()
        exec("web", "curl -s %s; true" % line)
        assert.eq(int((now() - before).seconds), seconds, line)
