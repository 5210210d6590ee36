package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster"
)

// sandbox runs each command in a new container, so that no input sees what another has done.
type sandbox struct {
	*cluster.Cluster
	image string
}

func newSandbox(t testing.TB, image string) sandbox {
	return sandbox{newCluster(t, cluster.WithWorkers(0)), image}
}

// run gives a command one virtual second, and fails if starkube does. The fuzzer itself reports a hang.
func (s sandbox) run(t *testing.T, stdin string, command ...string) string {
	must(s.Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "box"}, Spec: corev1.PodSpec{
		AutomountServiceAccountToken: new(false), Containers: []corev1.Container{{Name: "c", Image: s.image, Command: []string{"sleep", "10"}}},
	}}, metav1.CreateOptions{}))
	defer func() {
		if err := s.Delete(t.Context(), cluster.Ref{Kind: podKind, Namespace: "default", Name: "box"}, *metav1.NewDeleteOptions(0)); err != nil {
			t.Fatal(err)
		}
	}()
	if err := s.Settle(t.Context()); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	status, err := s.Exec(t.Context(), cluster.Exec{
		Namespace: "default", Pod: "box", Command: append([]string{"timeout", "-s", "KILL", "1"}, command...),
		Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &out,
	})
	if err != nil || strings.Contains(out.String(), "runtime error") || strings.Contains(out.String(), "a bug in starkube") {
		t.Fatalf("%q: %v\n%.2000s", command, err, out.String())
	}
	return fmt.Sprintf("%s[%d]", out.String(), status)
}

const sampleLines = "alpha 1 x:y\nbeta 22 z\n\ngamma -3.5e2\n"

func FuzzShell(f *testing.F) {
	for _, script := range []string{
		`a=1; b="x $a"; echo ${b:-d} ${#b} ${b%1} ${b/x/y} ${b:1:2} $((a<<2|7%3)) $(echo n) {1..3} ~ /e*`,
		`f() { local v=$1; shift; return 3; }; f a b || echo $? "$@"; set -eu -- p q; for i; do continue 1; done; unset -f f`,
		`while read -r a b; do case $a in al*|[b-c]?ta) echo "$b";; *) break;; esac; done; until :; do :; done`,
		"cat <<-E >/tmp/f 2>&1\n\t$HOME\n\tE\nexec 3</tmp/f; cat <&3 | (wc -l) >>/tmp/f; . /dev/null; cat <<<x",
		`trap 'echo bye' EXIT TERM; sleep 0.1 & kill -0 $!; wait %1; jobs; eval 'echo e'; export A=1; readonly A; cd /tmp; type cd; exit 2`,
		`x=(a b); x[3]=c; echo ${x[@]} ${!x[@]} ${x[-1]} ${x^^}; [[ a =~ ^(a)$ && -n $x ]]; for ((i=0;i<2;i++)); do ((i+=1)); done; let i--`,
		`printf '%5s|%-3d|%x|%.2f|%b|%c\n' a 1 255 2.5 '\0101' z; echo -ne '\x41\c'; [ 1 -lt 2 -a ! \( -d / \) ]; getopts ab: o -b1; umask; command -v ls`,
	} {
		f.Add(script)
	}
	box := newSandbox(f, "ubuntu")
	f.Fuzz(func(t *testing.T, script string) { box.run(t, sampleLines, "bash", "-c", script) })
}

func FuzzAwk(f *testing.F) {
	for _, program := range []string{
		`BEGIN { FS = ":"; OFS = "-" } /a/, /b/ { $3 = NR; NF = 2; print $1, $NF > "/dev/stderr" } !NF { next } END { exit 1 }`,
		`{ n[$1, 2]++; s += $2 ^ 2 % 7 } END { for (k in n) if (k in n) delete n[k]; else continue; printf "%5.1f %s %c %*d\n", s, k, 65, 3, 4 }`,
		`{ print substr($0, 2, 3), index($0, "a"), length(), toupper($1), split($0, p, /[ :]/), match($0, /a+/), RSTART, sprintf("%d", -$2) }`,
		`$1 ~ "^a" || $2 >= 2 { gsub(/a/, "[&]"); sub("b", "\\&", $1); i = 0; do i++; while (i < 3); while (i--) x = i ? x i : int(rand()); for (;;) break }`,
	} {
		f.Add(program, sampleLines)
	}
	box := newSandbox(f, "busybox")
	f.Fuzz(func(t *testing.T, program, input string) { box.run(t, input, "awk", program) })
}

func FuzzSed(f *testing.F) {
	for _, script := range []string{`s/\(a\)\{1,2\}[[:alpha:]]/<\1&>/2gpI; $!d`, `1,/beta/{s|a|\n|;p}; 3q; y/ab/cd/; =`, "2a\\\nafter\n/^$/i before\n$c end"} {
		f.Add(script, false, sampleLines)
	}
	f.Add(`s/(a|b)+ ([0-9]*)/\2\t\1/`, true, sampleLines)
	box := newSandbox(f, "busybox")
	f.Fuzz(func(t *testing.T, script string, extended bool, input string) {
		box.run(t, input, "sed", map[bool]string{false: "-e", true: "-Ee"}[extended], script)
	})
}

// commandLines use the programs that read a small language of their own in their arguments.
var commandLines = []string{
	`printf %-5s%03d%.2e%b\x41\101%% a 1 2 \n`, `test ( 1 -le 2 ) -o ! -z a`, `expr ( 1 + 2 ) * 3 % 2 | abc : a\(.\)`, `expr substr abc 2 1`,
	`grep -inoE -A1 -B1 -m2 (a|[[:digit:]]){1,2}`, `tr -cs a-z[:digit:]\n [x*]`, `cut -d: -f1,2-`, `cut -c-2,4-5`, `sort -t: -k2,2nr -u`, `uniq -c`,
	`head -c -3`, `tail -n +2`, `seq -w -s, 1 2 9`, `paste -sd,: -`, `xargs -n2 -I{} echo {}`, `envsubst $A`, `base64 -w 4`, `date -u -d @5 +%F%T%-d%3N`,
	`sleep 0.1s`, `dd bs=2 count=3 skip=1`, `chmod -R u+x,go=r /tmp`, `chown 1:2 /tmp`, `find /etc -maxdepth 1 ( -name h* -o -type d ) -exec echo {} ;`,
	`stat -c %a%n /`, `mktemp -p /tmp aXXXXXX`, `tar -cf /tmp/t /etc/hosts`, `kill -s 0 1`, `basename a/b.c .c`, `stress --vm 1 --vm-bytes 1M`,
	`shuf -i 1-9 -n 3`, `fold -w 3`, `du -a -d 1 /etc`, `truncate -s 1K /tmp/f`, `ps -o pid=,args`, `diff -u /etc/hosts -`, `ip -o addr show lo`,
}

func FuzzArguments(f *testing.F) {
	for i, line := range commandLines {
		_, arguments, _ := strings.Cut(line, " ")
		f.Add(uint8(i), arguments)
	}
	box := newSandbox(f, "busybox")
	f.Fuzz(func(t *testing.T, which uint8, arguments string) {
		program, _, _ := strings.Cut(commandLines[int(which)%len(commandLines)], " ")
		box.run(t, sampleLines, append([]string{"env", program}, strings.Split(arguments, " ")...)...)
	})
}

const serveAndAsk = `cat >/etc/nginx/conf.d/default.conf; nginx >/dev/null && curl -si "localhost/$1"`

func FuzzNginx(f *testing.F) {
	for _, config := range []string{
		`server { listen 80 default_server; server_name a *.b; location = /x { return 302 "/y$request_uri"; } location ~* \.(txt)$ { return 200 '$1 ${host}\n'; } }`,
		"server { listen [::]:80; listen 80; root /usr/share/nginx/html; index a index.html; # note\n location ^~ /x { alias /etc/; try_files $uri $uri/ @n =404; } location @n { add_header A b always; } }",
		`upstream u { server 127.0.0.1:81; } server { listen 80; location /x { proxy_set_header H $host; proxy_pass http://u/y; } } server { listen 81; include mime.types; }`,
		`map $uri $m { ~*(x) $1$m; default d; } server { error_page 404 =200 /e; if ($arg_a != "") { return 403; } location /x { set $v $m; rewrite ^/(.*) /$v/$1? last; } location /e { deny 10.0.0.0/8; autoindex on; } }`,
	} {
		f.Add(config, "x")
	}
	box := newSandbox(f, "nginx")
	f.Fuzz(func(t *testing.T, config, path string) { box.run(t, config, "sh", "-c", serveAndAsk, "sh", path) })
}

func TestOddInputToPrograms(t *testing.T) {
	box := newSandbox(t, "nginx")
	for _, test := range []struct{ script, want string }{
		{`echo 'server { listen 80; return 200 ok; }' | (` + serveAndAsk + `) | tail -n 1`, "ok[0]"},
		{`while :; do :; done`, "[124]"},
		{"echo a; wait\xff\x7f1; echo b", "invalid UTF-8 encoding\n[2]"},
	} {
		if got := box.run(t, sampleLines, "bash", "-c", test.script); !strings.HasSuffix(got, test.want) {
			t.Errorf("%s\ngave %.300q, want it to end in %q", test.script, got, test.want)
		}
	}
}
