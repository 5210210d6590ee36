# Working on a chart without a release: values, templates, lint, dependencies and archives.
$ mkdir -p c/templates lib/templates
$ printf 'apiVersion: v2\nname: lib\nversion: 0.2.0\n' >lib/Chart.yaml
$ printf 'apiVersion: v1\nkind: Secret\nmetadata: {name: lib}\n' >lib/templates/secret.yaml
$ printf 'apiVersion: v2\nname: c\nversion: 1.0.0\n' >c/Chart.yaml
$ printf 'a: {b: 1}\n' >c/values.yaml
$ printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}}\ndata: {all: {{ toJson .Values | squote }}}\n' >c/templates/cm.yaml
$ printf hello >greeting
$ echo 'a: {c: 2}' | helm template c -f - --set 'l={x,y}' --set-string n=1 --set-file g=greeting --set-json 'j={"k":null}' --set-literal 'z=a,b'
  ---
  # Source: c/templates/cm.yaml
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: release-name}
  data: {all: '{"a":{"b":1,"c":2},"g":"hello","j":{"k":null},"l":["x","y"],"n":"1","z":"a,b"}'}
$ helm template c -f absent.yaml
  Error: open absent.yaml: no such file or directory
  [exit 1]
$ helm template c --set a.b
  Error: failed parsing --set data: key "b" has no value
  [exit 1]
$ helm template c -s templates/none.yaml
  Error: could not find template templates/none.yaml in chart
  [exit 1]
$ helm template x c --output-dir out
  wrote out/c/templates/cm.yaml
$ cat out/c/templates/cm.yaml
  ---
  # Source: c/templates/cm.yaml
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: x}
  data: {all: '{"a":{"b":1}}'}
$ helm install c
  Error: INSTALLATION FAILED: must either provide a name or specify --generate-name
  [exit 1]
$ helm install x ./absent
  Error: INSTALLATION FAILED: path "./absent" not found
  [exit 1]
$ helm install x absent/chart
  Error: INSTALLATION FAILED: repo absent not found
  [exit 1]
$ helm install x c --dry-run=client | grep -v DEPLOYED
  NAME: x
  NAMESPACE: default
  STATUS: pending-install
  REVISION: 1
  DESCRIPTION: Dry run complete
  TEST SUITE: None
  HOOKS:
  MANIFEST:
  ---
  # Source: c/templates/cm.yaml
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: x}
  data: {all: '{"a":{"b":1}}'}
$ helm lint c
  ==> Linting c
  [INFO] Chart.yaml: icon is recommended
  1 chart(s) linted, 0 chart(s) failed
$ helm lint absent
  ==> Linting absent
  Error unable to check Chart.yaml file in chart: stat absent/Chart.yaml: no such file or directory
  Error: 1 chart(s) linted, 1 chart(s) failed
  [exit 1]
$ helm show all c
  apiVersion: v2
  name: c
  version: 1.0.0
  ---
  a: {b: 1}
$ echo '{"properties": {"a": {"type": "string"}}}' >c/values.schema.json
$ helm template c
  Error: values don't meet the specifications of the schema(s) in the following chart(s):
  c:
  - at '/a': got object, want string
  [exit 1]
$ rm c/values.schema.json
$ echo 'dependencies: [{name: lib, version: 0.2.0, repository: "file://../lib"}]' >>c/Chart.yaml
$ helm dependency list c
  NAME VERSION REPOSITORY STATUS
  lib 0.2.0 file://../lib missing
$ helm template c 2>&1 | grep -o 'found in.*'
  found in Chart.yaml, but missing in charts/ directory: lib
$ helm dependency update c
  Saving 1 charts
  Deleting outdated charts
$ helm package c -d dist --version 1.1.0
  Successfully packaged chart and saved it to: dist/c-1.1.0.tgz
$ helm template dist/c-1.1.0.tgz -s charts/lib/templates/secret.yaml
  ---
  # Source: c/charts/lib/templates/secret.yaml
  apiVersion: v1
  kind: Secret
  metadata: {name: lib}
$ echo '{{ required "say who" .Values.who }}' >c/templates/bad.yaml
$ helm template c
  Error: execution error at (c/templates/bad.yaml:1:3): say who
  Use --debug flag to render out invalid YAML
  [exit 1]
$ helm repo list
  no repositories to show
$ helm repo update
  Error: no repositories found. You must add one before updating
  [exit 1]
$ helm search repo x
  Error: no repositories configured
  [exit 1]
$ helm upgrade x
  Error: "helm upgrade" requires 2 arguments
  Usage: helm upgrade [RELEASE] [CHART] [flags]
  [exit 1]
