# Entrypoints that cannot start.
$ printf '#!/bin/sh -e\nfalse\necho no\n' > flag; printf '#!/bin/sh -e -x\necho yes\n' > flags; printf '#!/bin/bash\necho yes\n' > bash; printf '\357\273\277#!/bin/sh\necho yes\n' > bom; printf '\n#!/bin/sh\necho yes\n' > blank; : > empty; printf '#!sh\necho yes\n' > relative; printf '#!/s/name\n' > nested; printf '#! /bin/sh\necho "$0" "$@"' > name; printf '#!/etc/passwd\n' > data; printf '#!/bin/sh\r\n\r\necho one\r\nif true; then\r\n echo two\r\nfi\r\n' > dos; kubectl create configmap s --from-file=flag --from-file=flags --from-file=bash --from-file=bom --from-file=blank --from-file=empty --from-file=relative --from-file=nested --from-file=name --from-file=data --from-file=dos
  configmap/s created
$ pod() { printf -- '---\n{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {restartPolicy: Never, volumes: [{name: s, configMap: {name: s, defaultMode: 0754}}], containers: [{name: c, image: "busybox:1.36", command: [%s], volumeMounts: [{name: s, mountPath: /s}], %s}]}}' "$@" | kubectl apply -f - >/dev/null; }
$ ended() { for i in {1..40}; do kubectl get pod $1 -o jsonpath='{.status.containerStatuses[0].state}' | grep -q 'terminated\|Error' && break; sleep 1; done; kubectl get pod $1 -o jsonpath='{.status.containerStatuses[0].state.*.reason} {.status.containerStatuses[0].state.*.exitCode} {.status.containerStatuses[0].state.*.message}{"\n"}' | sed 's/failed to create containerd task.*container process: //'; kubectl logs $1 | tr '\r' '%'; }
$ for p in flag flags bash bom blank empty relative nested data; do pod $p /s/$p; done; pod name 'name, x' 'env: [{name: PATH, value: /s}]'; pod dot ./name 'workingDir: /s'; pod bare name 'workingDir: /s'; pod folder /s; pod words '"sleep 10"'; pod nothing '""'; pod below /s/name/x; pod other /s/name 'securityContext: {runAsUser: 1000, runAsGroup: 1000}'; pod home pwd 'workingDir: /root, securityContext: {runAsUser: 1000}'; pod path sh 'env: [{name: PATH, value: "/opt:$PATH"}]'
$ pod dos 'sh, -c, "sh /s/dos 2>&1"'; pod shbom 'sh, -c, "sh /s/bom 2>&1"'; pod noc 'sh, "echo hi"'; pod split 'sh, -c, echo, hi'; pod onlyc 'sh, -c'; pod joined '"/bin/sh -c"'; pod viash 'sh, -c, "exec 2>&1; /s/bash; /s/blank; /s/dos; /s; /s/name/x; /s/empty; exec /s/nope"'; pod shdir 'sh, /s'; pod nul 'echo' 'env: [{name: A, value: "a\0b"}]'
$ ended flag
  Error 1
$ ended flags
  Error 2
  /bin/sh: illegal option -
$ ended bash
  Error 1
  exec /s/bash: no such file or directory
$ ended bom
  Error 1
  exec /s/bom: exec format error
$ ended blank
  Error 1
  exec /s/blank: exec format error
$ ended empty
  Error 1
  exec /s/empty: exec format error
$ ended relative
  Error 1
  exec /s/relative: no such file or directory
$ ended nested
  Completed 0
  /s/name /s/nested
$ ended data
  Error 1
  exec /s/data: permission denied
$ ended name
  Completed 0
  /s/name x
$ ended dot
  Completed 0
  ./name
$ ended bare
  StartError 128 exec: "name": executable file not found in $PATH: unknown
$ ended folder
  StartError 128 exec: "/s": permission denied: unknown
$ ended words
  StartError 128 exec: "sleep 10": executable file not found in $PATH: unknown
$ ended nothing
  StartError 128 exec: "": executable file not found in $PATH: unknown
$ ended below
  StartError 128 exec: "/s/name/x": stat /s/name/x: not a directory: unknown
$ ended other
  Completed 0
  /s/name
$ ended home
  Completed 0
  /root
$ ended path
  StartError 128 exec: "sh": executable file not found in $PATH: unknown
$ ended dos
  Error 2
  /s/dos: line 2: %: not found
  one
  /s/dos: line 7: syntax error: unexpected end of file (expecting "then")
$ ended shbom
  Completed 0
  /s/bom: line 1: ﻿#!/bin/sh: not found
  yes
$ ended noc
  Error 2
  sh: can't open 'echo hi': No such file or directory
$ ended split
  Completed 0
$ ended onlyc
  Error 2
  sh: -c requires an argument
$ ended joined
  StartError 128 exec: "/bin/sh -c": stat /bin/sh -c: no such file or directory: unknown
$ ended viash
  Error 127
  sh: /s/bash: not found
  yes
  sh: /s/dos: not found
  sh: /s: Permission denied
  sh: /s/name/x: not found
  sh: exec: line 0: /s/nope: not found
$ ended shdir
  Completed 0
$ ended nul
  StartError 128 error during container init: environment variable value can't contain null(\x00): "A=a\x00b": unknown
