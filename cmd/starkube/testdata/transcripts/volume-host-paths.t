# Every type of hostPath, on a path that is missing, a file, a folder and a device.
$ pod() { printf '{"apiVersion":"v1","kind":"Pod","metadata":{"name":"%s"},"spec":{"nodeName":"lab-worker","restartPolicy":"Never","volumes":[{"name":"v","hostPath":{"path":"%s","type":"%s"}}],"containers":[{"name":"c","image":"busybox:1.36","command":["stat","-c","%%F %%a %%u:%%g","/v"],"volumeMounts":[{"name":"v","mountPath":"/v"%s}]}]}}' "$@" | kubectl apply -f - >/dev/null; }
$ ended() { for p; do kubectl wait --for=jsonpath='{.status.phase}'=Succeeded pod/$p --timeout=40s >/dev/null; echo "$p: $(kubectl logs $p)"; done; }
$ pod dir /run/lab/a/dir DirectoryOrCreate; pod unset /run/lab/unset ''; pod null /dev/null CharDevice; pod anynull /dev/null ''; ended dir unset null anynull
  dir: directory 755 0:0
  unset: directory 755 0:0
  null: character special file 666 0:0
  anynull: character special file 666 0:0
$ pod file /run/lab/a/file FileOrCreate; ended file
  file: regular empty file 644 0:0
$ pod orphan /run/lab/none/file FileOrCreate; pod nodir /run/lab/none Directory; pod nofile /run/lab/none File; pod nosocket /run/lab/none Socket; pod nochar /run/lab/none CharDevice; pod noblock /run/lab/none BlockDevice
$ pod filedir /run/lab/a/file Directory; pod filedirc /run/lab/a/file DirectoryOrCreate; pod dirfile /run/lab/a/dir File; pod dirfilec /run/lab/a/dir FileOrCreate; pod filesocket /run/lab/a/file Socket; pod nullblock /dev/null BlockDevice; pod nullfile /dev/null File; pod below /run/lab/a/file/x DirectoryOrCreate; pod belowfile /run/lab/a/file/x FileOrCreate
$ pod anyfile /run/lab/a/file ''; pod slash /run/lab/a/dir/ Directory; pod sub /run/lab/a Directory ',"subPath":"new/er"'; pod subfile /run/lab/a Directory ',"subPath":"file"'; ended anyfile slash sub subfile
  anyfile: regular empty file 644 0:0
  slash: directory 755 0:0
  sub: directory 755 0:0
  subfile: regular empty file 644 0:0
$ pod belowunset /run/lab/a/file/x ''; pod filesub /run/lab/a/file File ',"subPath":"file"'; pod unsetsub /run/lab/later '' ',"subPath":"x"'; sleep 8; kubectl get events --field-selector reason=FailedMount -o jsonpath='{range .items[*]}{.involvedObject.name}: {.message}{"\n"}{end}' | grep -v kube-api-access | sort -u
  below: MountVolume.SetUp failed for volume "v" : mkdir /run/lab/a/file: not a directory
  belowfile: MountVolume.SetUp failed for volume "v" : open /run/lab/a/file/x: not a directory
  dirfile: MountVolume.SetUp failed for volume "v" : hostPath type check failed: /run/lab/a/dir is not a file
  dirfilec: MountVolume.SetUp failed for volume "v" : hostPath type check failed: /run/lab/a/dir is not a file
  filedir: MountVolume.SetUp failed for volume "v" : hostPath type check failed: /run/lab/a/file is not a directory
  filedirc: MountVolume.SetUp failed for volume "v" : hostPath type check failed: /run/lab/a/file is not a directory
  filesocket: MountVolume.SetUp failed for volume "v" : hostPath type check failed: /run/lab/a/file is not a socket file
  noblock: MountVolume.SetUp failed for volume "v" : hostPath type check failed: /run/lab/none is not a block device
  nochar: MountVolume.SetUp failed for volume "v" : hostPath type check failed: /run/lab/none is not a character device
  nodir: MountVolume.SetUp failed for volume "v" : hostPath type check failed: /run/lab/none is not a directory
  nofile: MountVolume.SetUp failed for volume "v" : hostPath type check failed: /run/lab/none is not a file
  nosocket: MountVolume.SetUp failed for volume "v" : hostPath type check failed: /run/lab/none is not a socket file
  nullblock: MountVolume.SetUp failed for volume "v" : hostPath type check failed: /dev/null is not a block device
  nullfile: MountVolume.SetUp failed for volume "v" : hostPath type check failed: /dev/null is not a file
  orphan: MountVolume.SetUp failed for volume "v" : open /run/lab/none/file: no such file or directory
$ kubectl get pods belowunset filesub unsetsub orphan -o jsonpath='{range .items[*]}{.metadata.name} {.status.containerStatuses[0].state.waiting}{"\n"}{end}'
  belowunset {"message":"failed to generate container \"<digest>\" spec: failed to generate spec: failed to stat \"/run/lab/a/file/x\": stat /run/lab/a/file/x: not a directory","reason":"CreateContainerError"}
  filesub {"message":"failed to prepare subPath for volumeMount \"v\" of container \"c\"","reason":"CreateContainerConfigError"}
  unsetsub {"message":"stat /run/lab/later: no such file or directory","reason":"CreateContainerConfigError"}
  orphan {"reason":"ContainerCreating"}
$ pod dots /run/lab/../x Directory; pod wrong /run/lab directory; pod empty '' Directory
  The Pod "dots" is invalid:
  * spec.volumes[0].hostPath.path: Invalid value: "/run/lab/../x": must not contain '..'
  * spec.containers[0].volumeMounts[0].name: Not found: "v"
  The Pod "wrong" is invalid:
  * spec.volumes[0].hostPath.type: Unsupported value: "directory": supported values: "", "BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket"
  * spec.containers[0].volumeMounts[0].name: Not found: "v"
  The Pod "empty" is invalid:
  * spec.volumes[0].hostPath.path: Required value
  * spec.containers[0].volumeMounts[0].name: Not found: "v"
  [exit 1]
