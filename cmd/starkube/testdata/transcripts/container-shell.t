# The shell of a container.
$ kubectl run b --image=busybox -- sleep 3600; kubectl wait --for=condition=Ready pod/b
  pod/b created
  pod/b condition met
$ box() { kubectl exec b -- sh -c "exec 2>&1; $1" "${@:2}"; }
$ box 'a=1; b="x  y"; echo $a "$b" $b ${c:-none} ${#b} ${b%y} $((a + 2 * 3)) {1..3}'
  1 x y x y none 4 x 7 {1..3}
$ box 'f() { local a=2; echo $a $# "$2"; return 3; }; a=1; f p "q r"; echo $? $a'
  2 2 q r
  3 1
$ box 'for i in 1 2 3; do for j in a b; do [ $j = b ] && continue 2; [ $i = 3 ] && break 2; echo $i$j; done; done'
  1a
  2a
$ box 'i=0; until [ $i -ge 2 ]; do i=$((i+1)); done; while false; do :; done; echo $i $?'
  2 0
$ box 'case foo.txt in *.md|*.rst) echo doc;; f?o.*) echo text;; *) echo other;; esac'
  text
$ box 'set -e; false || echo caught; if false; then :; fi; ! true; false; echo unreachable'
  caught
  command terminated with exit code 1
  [exit 1]
$ box 'set -x; a="b c"; echo "$a" d >/dev/null'
  + a='b c'
  + echo 'b c' d
$ box 'set -u; echo $nope'
  sh: nope: parameter not set
  command terminated with exit code 2
  [exit 2]
$ box 'set -o pipefail; false | true; echo $?; (exit 4); echo $?; x=$(exit 5); echo $?'
  1
  4
  5
$ box 'trap "echo bye" EXIT; trap "echo term; exit 9" TERM; kill $$; echo unreachable'
  term
  bye
  command terminated with exit code 9
  [exit 9]
$ box 'sleep 1 & p=$!; wait $p; echo $?; (sleep 1; echo late) & echo early; wait'
  0
  early
  late
$ box 'echo "$0 $1 $#"; shift; echo "$@"' name one two
  name one 2
  two
$ box 'printf "a b c\nd e f\n" | while read x rest; do echo "$rest:$x"; done; echo a:b | { IFS=: read u v; echo $v; }'
  b c:a
  e f:d
  b
$ box 'printf "%-5s|%03d|%.2f|%x|%b\n" a 7 1.5 255 "x\ty"; printf "%s,\n" 1 2; echo -n a; echo -e "b\tc"'
  a |007|1.50|ff|x y
  1,
  2,
  ab c
$ box 'cd /tmp; mkdir g; touch g/a.x g/b.x g/.h.x; echo g/*.x g/*.y; echo out >f; echo more >>f; cat <f; echo err >&2 2>/dev/null'
  g/a.x g/b.x g/*.y
  out
  more
  err
$ box 'exec 3>/tmp/log; echo one >&3; exec 3>&-; cat /tmp/log; A=1 env | grep ^A=; echo "[$A]"; export B=2; sh -c "echo \$B"'
  one
  A=1
  []
  2
$ box 'printf "#!/bin/sh\necho hi \$1\n" >/tmp/s; /tmp/s; chmod +x /tmp/s; /tmp/s you; . /tmp/s'
  sh: /tmp/s: Permission denied
  hi you
  hi
$ box 'echo x >/nope/y; cat </nope; cd /nope; ./x; [ a -gt 1 ]'
  sh: can't create /nope/y: nonexistent directory
  sh: can't open /nope: no such file
  sh: cd: line 0: can't cd to /nope: No such file or directory
  sh: ./x: not found
  sh: a: bad number
  command terminated with exit code 2
  [exit 2]
$ box 'eval "a=\$(echo 1 2)"; set -- $a; echo $2; command -v cd; [ -d /tmp -a ! -f /tmp ] && test -z "" && echo yes'
  2
  cd
  yes
$ box 'timeout 1 sleep 5 2>/dev/null; s=$(date +%s); sleep 2; echo $(( $(date +%s) - s >= 2 ))' 2>/dev/null
  1
$ printf 'echo from stdin\nexit 3\n' | kubectl exec -i b -- sh
  from stdin
  command terminated with exit code 3
  [exit 3]
