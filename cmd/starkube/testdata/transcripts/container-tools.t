# More of a container's programs, the shell's complaints about syntax, and SRV records.
$ kubectl run b --image=busybox --env=a.b=1 --labels=app=b --overrides='{"spec":{"hostname":"b","subdomain":"peers"}}' -- sleep 3600; kubectl create service clusterip peers --clusterip=None --tcp=80:8080; kubectl set selector service peers app=b; kubectl wait --for=condition=Ready pod/b; sleep 3
  pod/b created
  service/peers created
  service/peers selector updated
  pod/b condition met
$ box() { kubectl exec b -- sh -c "exec 2>&1; cd /tmp; $1"; }
$ box 'for name in _https._tcp.kubernetes _x._tcp.kubernetes peers _80-8080._tcp.peers b.peers; do nslookup -type=srv $name.default.svc.cluster.local | tail -n +3; done'
  _https._tcp.kubernetes.default.svc.cluster.local service = 0 100 443 kubernetes.default.svc.cluster.local
  ** server can't find _x._tcp.kubernetes.default.svc.cluster.local: NXDOMAIN
  peers.default.svc.cluster.local service = 0 100 8080 b.peers.default.svc.cluster.local
  _80-8080._tcp.peers.default.svc.cluster.local service = 0 100 8080 b.peers.default.svc.cluster.local
  b.peers.default.svc.cluster.local service = 0 100 8080 b.peers.default.svc.cluster.local
$ box 'nslookup -type=aaaa kubernetes.default.svc.cluster.local; nslookup default.svc.cluster.local'
  Server: <ip>
  Address: <ip>:53
  Server: <ip>
  Address: <ip>:53
$ box 'env | grep -v KUBERNETES | sort; tty; umask; id root; id joe; hostname x; ps -o pid,user,comm | head -2'
  HOME=/root
  HOSTNAME=b
  OLDPWD=/
  PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
  PWD=/tmp
  SHLVL=1
  not a tty
  0022
  uid=0(root) gid=0(root) groups=0(root)
  id: unknown user joe
  hostname: sethostname: Operation not permitted
  PID USER COMMAND
      1 root sleep
$ box 'printf "a\nb\nc\n" >a; printf "a\nc\nd\n" >b; diff a b; diff a a; diff -q a b; nl a; echo abcde | fold -w 2; shuf -i 1-3 | sort; shuf -n 2 a | wc -l'
  --- a
  +++ b
  @@ -1,3 +1,3 @@
   a
  -b
   c
  +d
  Files a and b differ
       1 a
       2 b
       3 c
  ab
  cd
  e
  1
  2
  3
  2
$ box 'gzip a; ls a*; zcat a.gz | wc -l; gunzip a.gz; ls a*; mkdir -p d/e; tar czf t.tgz a; tar xzvf t.tgz -C d; truncate -s 1M d/f; ls -lh d/f | awk "{print \$5}"; ls -F d; touch z; stat -c %F z'
  a.gz
  3
  a
  a
  1.0M
  a
  e/
  f
  regular empty file
$ box 'find d -type f ! -name f -exec head -1 {} \; ; find d -name e -o -iname A | sort; find d -mmin +5; find d -mmin -5 -type d | sort'
  a
  d/a
  d/e
  d
  d/e
$ box 'telnet localhost 1; ip route; ip link show lo; ip -4 -o addr show eth0 | awk "{print \$2, \$3, \$4}"; df -h /nope 2>&1 | sort'
  telnet: can't connect to remote host (127.0.0.1): Connection refused
  default via <ip> dev eth0
  <ip>/24 via <ip> dev eth0 src <ip>
  <ip> dev eth0 scope link src <ip>
  1: lo: <LOOPBACK,UP,LOWER_UP> mtu 65536 qdisc noqueue qlen 1000
      link/loopback 00:00:00:00:00:00 brd 00:00:00:00:00:00
  eth0 inet <ip>/24
  Filesystem Size Used Available Use% Mounted on
  df: /nope: can't find mount point
$ box 'tail -F new & sleep 2; echo line >new; sleep 3; kill $!'
  tail: can't open 'new': No such file or directory
  tail: new has appeared; following end of new file
  line
$ box 'f() { while getopts ab:c o; do echo "$o $OPTARG"; done; shift $((OPTIND - 1)); printf "[%s]" "x$@y"; }; f -ab1 -b 2 -z p "q r"'
  a
  b 1
  b 2
  Illegal option -z
  ?
  [xp][q ry]
$ for script in 'echo "a' 'for i in 1; echo' 'while true; do echo' 'echo )' fi 'echo $(a' 'echo a &&' '{ echo a' 'if true; then echo'; do kubectl exec b -- sh -c "$script" 2>&1 | grep syntax; done
  sh: syntax error: unterminated quoted string
  sh: syntax error: unexpected word (expecting "do")
  sh: syntax error: unexpected end of file (expecting "done")
  sh: syntax error: unexpected ")"
  sh: syntax error: unexpected "fi"
  sh: syntax error: unexpected end of file (expecting ")")
  sh: syntax error: unexpected end of file
  sh: syntax error: unexpected end of file (expecting "}")
  sh: syntax error: unexpected end of file (expecting "fi")
