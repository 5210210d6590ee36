# The programs of a container.
$ kubectl run b --image=busybox -- sleep 3600; kubectl wait --for=condition=Ready pod/b
  pod/b created
  pod/b condition met
$ box() { kubectl exec b -- sh -c "exec 2>&1; cd /tmp; $1"; }
$ box 'printf "web 3 ok\ndb 10 bad\ncache 2 ok\ndb 10 bad\n" >t; wc t; wc -l <t; head -n2 t; tail -1 t; tail -n +4 t; head -c 3 t'
          4 12 40 t
  4
  web 3 ok
  db 10 bad
  db 10 bad
  db 10 bad
  web
$ box 'sort t | uniq -c; sort -k2 -n -r -u t; cut -d" " -f1,3 t | head -1; cut -c2-4 t | tail -1; tac t | rev | head -1'
        1 cache 2 ok
        2 db 10 bad
        1 web 3 ok
  db 10 bad
  web 3 ok
  cache 2 ok
  web ok
  b 1
  dab 01 bd
$ box 'grep -n ok t; grep -vc ok t; grep -iE "^(WEB|cache)" t; grep -o "[0-9]\+" t; grep -A1 -m1 db t; grep -w d t; grep -q x t; echo $?'
  1:web 3 ok
  3:cache 2 ok
  2
  web 3 ok
  cache 2 ok
  3
  10
  2
  10
  db 10 bad
  cache 2 ok
  1
$ box 'sed -n "2,3p" t; sed "s/\([a-z]*\) \([0-9]*\)/\2-\1/;2,\$d" t; sed -E -e "/db/!d" -e "s/[a-z]/<&>/g" t; cp t u; sed -i "1a new" u; head -2 u'
  db 10 bad
  cache 2 ok
  3-web ok
  <d><b> 10 <b><a><d>
  <d><b> 10 <b><a><d>
  web 3 ok
  new
$ box 'awk "\$2 > 2 {n++; s += \$2} END {print n, s / n}" t; awk -F" " -v p=db "\$1 == p {print NR \": \" \$NF}" t; awk "!seen[\$0]++" t | wc -l'
  3 7.66667
  2: bad
  4: bad
  3
$ box 'awk "BEGIN {printf \"%5.1f|%s\n\", 10/4, toupper(substr(\"hello\", 2, 3)); for (i = 0; i < 2; i++) print i; n = split(\"a:b\", p, \":\"); print n, p[2]}"'
    2.5|ELL
  0
  1
  2 b
$ box 'awk "/web/,/db/ {gsub(/o/, \"0\"); \$2 = \"\"; print}" t'
  web 0k
  db bad
$ box 'echo Hello  World | tr a-z A-Z | tr -d O; echo "a   b" | tr -s " " "\n"; echo ab1 | tr -dc "[:digit:]\n"; seq 3 | xargs; seq 2 2 5 | xargs -n1 echo n; echo a | xargs -I{} echo {}-{}'
  HELL WRLD
  a
  b
  1
  1 2 3
  n 2
  n 4
  a-a
$ box 'echo -n secret | base64; echo c2VjcmV0 | base64 -d; echo; echo a | md5sum; echo a | sha256sum | cut -c1-8; echo x | tee v w >/dev/null; cat v w; expr 2 + 3; yes | head -2'
  c2VjcmV0
  secret
  60b725f10c9c85c70d97880dfe8191b3 -
  87428fc5
  x
  x
  5
  y
  y
$ box 'mkdir -p a/b; echo 1 >a/b/f; cp -r a c; mv c/b/f c/g; ln -s g c/l; find a c | sort; readlink c/l; cat c/l; chmod 640 c/g; stat -c "%a %U %F" c/g; ls c; basename a/b.x .x; dirname a/b'
  a
  a/b
  a/b/f
  c
  c/b
  c/g
  c/l
  g
  1
  640 root regular file
  b
  g
  l
  b
  a
$ box 'rm a; rmdir a; mkdir a; rm -r a; ls a; rm nope; cp nope x; mkdir x/y; cat c; head nope; tail nope; sleep x'
  rm: 'a' is a directory
  rmdir: 'a': Directory not empty
  mkdir: can't create directory 'a': File exists
  ls: a: No such file or directory
  rm: can't remove 'nope': No such file or directory
  cp: can't stat 'nope': No such file or directory
  mkdir: can't create directory 'x/y': No such file or directory
  cat: read error: Is a directory
  head: nope: No such file or directory
  tail: can't open 'nope': No such file or directory
  tail: no files
  sleep: invalid number 'x'
  command terminated with exit code 1
  [exit 1]
$ box 'tar cf x.tar c; rm -r c; tar xf x.tar; cat c/g; dd if=/dev/zero of=z bs=1k count=2 2>&1 | head -2; wc -c z'
  1
  2+0 records in
  2+0 records out
  2048 z
$ box 'id; whoami; hostname; uname; pwd; env X=1 sh -c "echo \$X"; date -d @0; date -d @86400 +%F; pidof sleep'
  uid=0(root) gid=0(root) groups=0(root)
  root
  b
  Linux
  /tmp
  1
  Thu Jan 1 00:00:00 UTC 1970
  1970-01-02
  1
