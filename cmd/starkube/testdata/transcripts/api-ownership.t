# Server-side apply on lists, subresources and custom resources.
$ web() { echo "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {$2 selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [$1]}}}}"; }; as() { manager=$1; shift; kubectl apply --server-side --field-manager=$manager -f - "$@"; }
$ owners() { kubectl get $1 --show-managed-fields -o jsonpath='{range .metadata.managedFields[*]}{.manager} {.operation} {.subresource} {.fieldsV1}{"\n"}{end}' | grep -v ^kube-controller | sort; }
$ web '{name: a, image: nginx, ports: [{containerPort: 80}]}' 'replicas: 0,' | as alice && web '{name: b, image: busybox}' | as bob -o jsonpath='{.spec.template.spec.containers[*].name}'
  deployment.apps/web serverside-applied
  a b
$ owners deployment/web
  alice Apply {"f:spec":{"f:replicas":{},"f:selector":{},"f:template":{"f:metadata":{"f:labels":{"f:app":{}}},"f:spec":{"f:containers":{"k:{\"name\":\"a\"}":{".":{},"f:image":{},"f:name":{},"f:ports":{"k:{\"containerPort\":80,\"protocol\":\"TCP\"}":{".":{},"f:containerPort":{}}}}}}}}}
  bob Apply {"f:spec":{"f:selector":{},"f:template":{"f:metadata":{"f:labels":{"f:app":{}}},"f:spec":{"f:containers":{"k:{\"name\":\"b\"}":{".":{},"f:image":{},"f:name":{}}}}}}}
$ web '{name: a, image: httpd}' | as bob 2>&1 | head -1
  error: Apply failed with 1 conflict: conflict with "alice": .spec.template.spec.containers[name="a"].image
$ kubectl scale deployment web --replicas=1; web '{name: a, image: nginx}' 'replicas: 0,' | as alice 2>&1 | head -1
  deployment.apps/web scaled
  error: Apply failed with 1 conflict: conflict with "kubectl" with subresource "scale" using apps/v1: .spec.replicas
$ web '{name: a, image: nginx}' | as alice -o jsonpath='{.spec.replicas} {.spec.template.spec.containers[0].ports}'
  1
$ web '{name: a, image: nginx}, {name: a, image: nginx}' | as alice
  Error from server: failed to create typed patch object (default/web; apps/v1, Kind=Deployment): .spec.template.spec.containers: duplicate entries for key [name="a"]
  [exit 1]
$ web '{name: a, image: 1}' | as alice
  Error from server: failed to create typed patch object (default/web; apps/v1, Kind=Deployment): .spec.template.spec.containers[name="a"].image: expected string, got &value.valueUnstructured{Value:1}
  [exit 1]
$ sleep 2; kubectl get deployment web --show-managed-fields -o jsonpath='{.metadata.managedFields[?(@.subresource=="status")].manager}'
  kube-controller-manager
$ echo '{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}' | kubectl apply -f - && owners service/web
  service/web created
  kubectl-client-side-apply Update {"f:metadata":{"f:annotations":{".":{},"f:kubectl.kubernetes.io/last-applied-configuration":{}}},"f:spec":{"f:internalTrafficPolicy":{},"f:ports":{".":{},"k:{\"port\":80,\"protocol\":\"TCP\"}":{".":{},"f:port":{},"f:protocol":{},"f:targetPort":{}}},"f:sessionAffinity":{},"f:type":{}}}
$ echo '{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 81}]}}' | kubectl apply --server-side -f - -o jsonpath='{.spec.ports}'
  The Service "web" is invalid:
  * spec.ports[0].name: Required value
  * spec.ports[1].name: Required value
  [exit 1]
$ kubectl patch service web --type=merge -p '{"metadata": {"managedFields": [{}]}}' && owners service/web
  service/web patched
$ cat > crd.yaml <<'EOF'
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: gadgets, kind: Gadget}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        description: Gadget is a thing with parts.
        properties:
          spec:
            type: object
            properties:
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
              size: {x-kubernetes-int-or-string: true}
              parts:
                description: Parts are merged by name.
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: {type: string}, colour: {type: string, enum: [red, blue]}}}
EOF
$ as alice < crd.yaml && kubectl wait --for=condition=Established crd/gadgets.example.com; sleep 3; gadget() { echo "{apiVersion: example.com/v1, kind: Gadget, metadata: {name: g}, spec: {$1}}"; }
  customresourcedefinition.apiextensions.k8s.io/gadgets.example.com serverside-applied
  customresourcedefinition.apiextensions.k8s.io/gadgets.example.com condition met
$ gadget 'size: 1, free: {a: 1}, parts: [{name: a}]' | as alice && gadget 'free: {b: [1]}, parts: [{name: b}]' | as bob -o jsonpath='{.spec}'
  gadget.example.com/g serverside-applied
  {"free":{"a":1,"b":[1]},"parts":[{"name":"a"},{"name":"b"}],"size":1}
$ owners gadget/g
  alice Apply {"f:spec":{"f:free":{"f:a":{}},"f:parts":{"k:{\"name\":\"a\"}":{".":{},"f:name":{}}},"f:size":{}}}
  bob Apply {"f:spec":{"f:free":{"f:b":{}},"f:parts":{"k:{\"name\":\"b\"}":{".":{},"f:name":{}}}}}
$ gadget 'nope: 1' | as bob
  Error from server: failed to create typed patch object (default/g; example.com/v1, Kind=Gadget): .spec.nope: field not declared in schema
  [exit 1]
$ kubectl explain gadget.spec.parts; kubectl explain gadget | grep -e '<' -e Gadget
  GROUP: example.com
  KIND: Gadget
  VERSION: v1
  FIELD: parts <[]Object>
  DESCRIPTION:
      Parts are merged by name.
  FIELDS:
    colour <string>
    enum: red, blue
      <no description>
    name <string> -required-
      <no description>
  KIND: Gadget
      Gadget is a thing with parts.
    apiVersion <string>
    kind <string>
    metadata <ObjectMeta>
    spec <Object>
      <no description>
$ echo "{apiVersion: v1, kind: List, items: [$(gadget 'nope: 1, size: a, free: {c: d}')]}" | kubectl apply -f -
  error: error validating "STDIN": error validating data: ValidationError(Gadget.spec): unknown field "nope" in com.example.v1.Gadget.spec; if you choose to ignore these errors, turn validation off with --validate=false
  [exit 1]
