package nginx

import (
	"slices"
	"strings"
)

// unsimulated are the directives that would change an answer, and that are passed over.
var unsimulated = strings.Fields("auth_request fastcgi_pass grpc_pass uwsgi_pass stream limit_req limit_except sub_filter geo split_clients")

// contexts says where the directives that people misplace belong.
var contexts = map[string][]string{
	"http": {""}, "events": {""}, "user": {""}, "worker_processes": {""}, "pid": {""}, "worker_connections": {"events"}, "map": {"http"},
	"server": {"http", "upstream", "stream"}, "upstream": {"http", "stream"}, "listen": {"server"}, "location": {"server", "location"},
	"return": {"server", "location", "if"}, "proxy_pass": {"location", "if"},
}

// arities holds the least and the most arguments of a directive. Too many are what a missing semicolon gives.
var arities = map[string][2]int{
	"listen": {1, 9}, "location": {1, 2}, "return": {1, 2}, "proxy_pass": {1, 1}, "root": {1, 1}, "alias": {1, 1}, "upstream": {1, 1},
	"rewrite": {2, 3}, "set": {2, 2}, "if": {1, 5}, "map": {2, 2}, "allow": {1, 1}, "deny": {1, 1}, "error_page": {2, 99}, "log_format": {2, 99},
	"try_files": {2, 99}, "add_header": {2, 3}, "proxy_set_header": {2, 2}, "default_type": {1, 1}, "worker_processes": {1, 1},
	"worker_connections": {1, 1}, "access_log": {1, 9}, "error_log": {1, 9}, "autoindex": {1, 1}, "auth_basic": {1, 1},
}

var listenFlags = strings.Fields("default default_server ssl http2 quic proxy_protocol deferred bind reuseport")

// families holds the first words of the names of nginx's other directives. A name that begins with one is taken to exist.
var families = strings.Fields(`absolute accept add addition aio ancient auth autoindex break charset chunked client connection create daemon dav
	debug directio disable early empty env etag expires fastcgi flv geo geoip grpc gunzip gzip hash http2 http3 if ignore image index internal ip js
	keepalive large least limit lingering load lock log map master max memcached merge min mirror modern mp4 msie multi open otel output override
	pcre perl port postpone proxy quic random read real recursive referer request reset resolver rewrite satisfy scgi secure send sendfile server
	set slice source split ssi ssl stub sub subrequest tcp thread timer types underscores uninitialized use userid uwsgi valid variables worker
	working xslt zone mail`)

func isDirective(name string) bool {
	family, _, _ := strings.Cut(name, "_")
	return contexts[name] != nil || arities[name] != [2]int{} || slices.Contains(families, family) || slices.Contains(unsimulated, name)
}
