# What an nginx configuration can ask for, and the mistakes that it can hold.
$ cat >site.conf <<'EOF'
log_format short '$request_method $request_uri $status $http_x_v';
map $http_x_v $v { default one; two second; ~^t(.+) "then $1"; }
server {
  listen 81;
  access_log /tmp/short.log short;
  root /usr/share/nginx/html;
  default_type text/plain;
  error_page 410 =200 /vars;
  location /vars { return 200 "$uri $request_uri $arg_a $v\n"; }
  location /old { rewrite ^/old/(.*)$ /vars/$1?b=2 last; }
  location /moved { rewrite ^ /vars permanent; }
  location /gone { return 410; }
  location /loop { rewrite ^ /loop last; }
  location /deny { allow 127.0.0.1; deny all; }
  location /status { stub_status; }
  location /if { set $a hello; if ($arg_x = 1) { return 403; } if ($arg_x ~ "^(a+)b") { set $a $1; } return 200 "$a\n"; }
  location /list/ { alias /tmp/l/; autoindex on; }
  location /auth { auth_basic "x"; auth_basic_user_file /tmp/users; alias /tmp/l/f; }
  location /app { try_files $uri $uri/ @fallback; }
  location @fallback { return 200 "fallback for $uri\n"; }
  location /api/ { rewrite ^/api(/.*) $1 break; proxy_pass http://127.0.0.1:81; }
  location ~ ^/user/(?<name>\w+)$ { return 200 "user $name\n"; }
}
EOF
$ kubectl run web --image=nginx --port=81 --expose; kubectl run b --image=busybox -- sleep 999; kubectl wait --for=condition=Ready pod --all
  pod/web created
  service/web created
  pod/b created
  pod/b condition met
  pod/web condition met
$ web() { kubectl exec web -- sh -c "exec 2>&1; $1"; }
$ try() { web "echo '$1' >/etc/nginx/conf.d/x.conf; nginx -t 2>&1 | grep -e '^20' -e test | sed 's/^20.*#[0-9]*: //'"; }
$ try 'server { listen 81; bogus on; }'; try 'this is not valid;'; try 'server { root /a index b; }'; try 'server { listen 81 root /a; }'; try 'return 200;'; try 'gzip on;'
  unknown directive "bogus" in /etc/nginx/conf.d/x.conf:1
  nginx: configuration file /etc/nginx/nginx.conf test failed
  unknown directive "this" in /etc/nginx/conf.d/x.conf:1
  nginx: configuration file /etc/nginx/nginx.conf test failed
  invalid number of arguments in "root" directive in /etc/nginx/conf.d/x.conf:1
  nginx: configuration file /etc/nginx/nginx.conf test failed
  invalid parameter "root" in /etc/nginx/conf.d/x.conf:1
  nginx: configuration file /etc/nginx/nginx.conf test failed
  "return" directive is not allowed here in /etc/nginx/conf.d/x.conf:1
  nginx: configuration file /etc/nginx/nginx.conf test failed
  nginx: configuration file /etc/nginx/nginx.conf test is successful
$ kubectl exec -i web -- sh -c 'cat >/etc/nginx/conf.d/x.conf' <site.conf; web 'mkdir /tmp/l; echo inside >/tmp/l/f; echo "joe:\$apr1\$abcdefgh\$h9FWgUz3n9YxylKLlR5SQ/" >/tmp/users; nginx -s reload >/dev/null 2>&1'; sleep 3
$ get() { kubectl exec b -- sh -c 'wget -qO- "$@" 2>&1; true' - "web:81$@"; }
$ get '/vars?a=1'; get /vars --header 'X-V: two'; get /vars --header 'X-V: three'
  /vars /vars?a=1 1 one
  /vars /vars second
  /vars /vars then hree
$ get '/old/x?a=1'; get /moved -S | grep -e HTTP -e Location -e vars; get /gone; get /loop
  /vars/x /old/x?a=1 1 one
    HTTP/1.1 301 Moved Permanently
    Location: http://web:81/vars
    HTTP/1.1 200 OK
  /vars /vars one
  /vars /gone one
  wget: server returned error: HTTP/1.1 500 Internal Server Error
$ get /deny; get /status | head -2; get /if; get '/if?x=1'; get '/if?x=aab'
  wget: server returned error: HTTP/1.1 403 Forbidden
  Active connections: 1
  server accepts handled requests
  hello
  wget: server returned error: HTTP/1.1 403 Forbidden
  aa
$ get /list/ | cut -d' ' -f1-2 | tr -d '\r'
  <html>
  <head><title>Index of
  <body>
  <h1>Index of
  <a href="f">f</a>
  </pre><hr></body>
  </html>
$ get /auth; get /auth --header "Authorization: Basic $(printf joe:wrong | base64)"; get /auth --header "Authorization: Basic $(printf joe:secret | base64)"
  wget: server returned error: HTTP/1.1 401 Unauthorized
  wget: server returned error: HTTP/1.1 401 Unauthorized
  inside
$ get /app/x; get '/api/vars?a=3'; get /user/ann
  fallback for /app/x
  /vars /vars?a=3 3 one
  user ann
$ web 'tail -2 /tmp/short.log'
  GET /api/vars?a=3 200 -
  GET /user/ann 200 -
