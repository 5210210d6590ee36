# Helm's warnings, lint's findings, and releases in trouble.
$ mkdir -p c/templates; printf 'apiVersion: v2\nname: c\nversion: 1.0.0\nicon: https://example.com/i.png\n' >c/Chart.yaml; printf 'a: {x: 1}\nb: 1\n' >c/values.yaml
$ echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }, data: {a: {{ .Values.a | toJson | quote }} }}' >c/templates/map.yaml
$ helm template r c --set a.x.y=1 2>&1 >/dev/null | grep -c warning
  1
$ helm template r c --set a.x.y=1 2>&1 >/dev/null | sort -u
  level=INFO msg="warning: destination for c.a.x is a table. Ignoring non-table value (1)"
$ helm template r c --set a=1 --set b.c=1 2>&1 | uniq
  level=INFO msg="warning: skipped value for c.b: Not a table."
  ---
  # Source: c/templates/map.yaml
  {apiVersion: v1, kind: ConfigMap, metadata: {name: r }, data: {a: "1" }}
$ echo '{{ required "give a word" .Values.word }}' >c/templates/bad.yaml; helm lint c
  level=WARN msg="missing required value" message="give a word"
  ==> Linting c
  1 chart(s) linted, 0 chart(s) failed
$ echo '{{ .Values.no.such }}' >c/templates/bad.yaml; helm lint c
  ==> Linting c
  [ERROR] templates/: c/templates/bad.yaml:1:10
    executing "c/templates/bad.yaml" at <.Values.no.such>:
      nil pointer evaluating interface {}.such
  Error: 1 chart(s) linted, 1 chart(s) failed
  [exit 1]
$ printf '  a: b\n' >c/templates/bad.yaml; helm lint c --strict
  ==> Linting c
  [WARNING] templates/bad.yaml: document starts with an illegal indent: " a: b", which may cause parsing problems
  [WARNING] templates/bad.yaml: object name does not conform to Kubernetes naming requirements: "": metadata.name: Invalid value: "": a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character (e.g. 'example.com', regex used for validation is '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')
  Error: 1 chart(s) linted, 1 chart(s) failed
  [exit 1]
$ echo '{apiVersion: apps/v1, kind: Deployment, metadata: {name: Bad_{{ add 1 1 }}}}' >c/templates/bad.yaml; helm lint c | cut -c1-110
  Error: 1 chart(s) linted, 1 chart(s) failed
  ==> Linting c
  [WARNING] templates/bad.yaml: object name does not conform to Kubernetes naming requirements: "Bad_2": metadat
  [ERROR] templates/bad.yaml: a Deployment must contain matchLabels or matchExpressions, and "Bad_2" does not
$ echo 'a: [' >c/templates/bad.yaml; touch c/templates/x.md; helm package c >/dev/null; helm lint c-1.0.0.tgz; rm c/templates/bad.yaml c/templates/x.md
  ==> Linting c-1.0.0.tgz
  [ERROR] templates/bad.yaml: unable to parse YAML: error converting YAML to JSON: yaml: line 1: did not find expected node content
  Error: 1 chart(s) linted, 1 chart(s) failed
$ helm lint absent 2>&1 | cut -c1-60
  ==> Linting absent
  Error unable to check Chart.yaml file in chart: stat absent/
  Error: 1 chart(s) linted, 1 chart(s) failed
$ helm install r c >/dev/null; kubectl delete cm r; helm upgrade r c | grep STATUS; kubectl get cm r -o name
  configmap "r" deleted from default namespace
  STATUS: deployed
  configmap/r
$ kubectl create cm s; helm install s c 2>&1 | cut -c1-150
  configmap/s created
  Error: INSTALLATION FAILED: unable to continue with install: ConfigMap "s" in namespace "default" exists and cannot be imported into the current relea
$ kubectl patch cm r -p '{"data":{"a":"mine"}}'; helm upgrade r c --set a.x=2; helm upgrade r c --set a.x=2 --force-conflicts | grep STATUS
  configmap/r patched
  level=WARN msg="upgrade failed" name=r error="conflict occurred while applying object default/r /v1, Kind=ConfigMap: Apply failed with 1 conflict: conflict with \"kubectl-patch\" using v1: .data.a"
  Error: UPGRADE FAILED: conflict occurred while applying object default/r /v1, Kind=ConfigMap: Apply failed with 1 conflict: conflict with "kubectl-patch" using v1: .data.a
  STATUS: deployed
$ helm uninstall r --keep-history; helm upgrade r c; helm rollback r 1; helm list -q
  release "r" uninstalled
  Error: UPGRADE FAILED: "r" has no deployed releases
  Rollback was a success! Happy Helming!
  r
$ helm install t c -n absent
  Error: INSTALLATION FAILED: create: failed to create: namespaces "absent" not found
  [exit 1]
$ helm rollback r 9; helm get values r --revision 9; helm uninstall nope --ignore-not-found
  Error: release has no 9 version
  Error: release: not found
  release "nope" uninstalled
$ echo '{apiVersion: v1, kind: Service, metadata: {name: dup}, spec: {ports: [{port: 80}]}}' | tee c/templates/a.yaml >c/templates/b.yaml; helm install u c 2>&1 | grep -v DEPLOYED; helm uninstall u; rm c/templates/b.yaml
  NAME: u
  NAMESPACE: default
  STATUS: deployed
  REVISION: 1
  DESCRIPTION: Install complete
  TEST SUITE: None
  release "u" uninstalled
$ echo '{apiVersion: extensions/v1beta1, kind: Ingress, metadata: {name: old}}' >c/templates/a.yaml; helm install v c
  Error: INSTALLATION FAILED: unable to build kubernetes objects from release manifest: resource mapping not found for name: "old" namespace: "" from "": no matches for kind "Ingress" in version "extensions/v1beta1"
  ensure CRDs are installed first
  [exit 1]
$ echo '{apiVersion: v1, kind: Service, metadata: {name: x}, spec: {prots: []}}' >c/templates/a.yaml; helm install v c; helm list -q --failed
  Error: INSTALLATION FAILED: server-side apply failed for object default/x /v1, Kind=Service: failed to create typed patch object (default/x; /v1, Kind=Service): .spec.prots: field not declared in schema
  v
$ echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, data: {n1: 1}}' >c/templates/a.yaml; helm install w c
  Error: INSTALLATION FAILED: server-side apply failed for object default/x /v1, Kind=ConfigMap: failed to create typed patch object (default/x; /v1, Kind=ConfigMap): .data.n1: expected string, got &value.valueUnstructured{Value:1}
  [exit 1]
$ echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}' >c/templates/a.yaml; helm install x c >/dev/null; helm uninstall x --wait --timeout 3s; helm status x
  Error: uninstallation completed with 1 error(s): resource ConfigMap/default/held still exists. status: Terminating, message: Resource scheduled for deletion
  context deadline exceeded
  Error: release: not found
  [exit 1]
$ rm c/templates/a.yaml; helm install z c >/dev/null; for i in 1 2 3; do helm upgrade z c --history-max 2 >/dev/null; done; kubectl get secret -l name=z -o name
  secret/sh.helm.release.v1.z.v3
  secret/sh.helm.release.v1.z.v4
