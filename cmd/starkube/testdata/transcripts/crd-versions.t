# An object keeps the version in which it was stored, and gets that version's defaults when it is read.
$ cat > crd.yaml <<'EOF'
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: boats.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Boat, plural: boats}
  versions:
  - {name: v1beta1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {status: {type: object, default: {}, properties: {state: {type: string, default: docked}}}, spec: {type: object, properties: {hull: {type: string}, oars: {type: integer}}}}}}}
  - {name: v1, served: true, storage: false, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {hull: {type: string, maxLength: 5}, sails: {type: integer, default: 1}}}}}}}
EOF
$ kubectl apply -f crd.yaml; kubectl wait --for=condition=Established crd/boats.example.com
  customresourcedefinition.apiextensions.k8s.io/boats.example.com created
  customresourcedefinition.apiextensions.k8s.io/boats.example.com condition met
$ show='{.apiVersion} {.metadata.generation} {.spec} {.status}{"\n"}'
$ echo '{"apiVersion":"example.com/v1beta1","kind":"Boat","metadata":{"name":"a"},"spec":{"hull":"plywood","oars":2}}' | kubectl create -f - -o jsonpath="$show"
  example.com/v1beta1 1 {"hull":"plywood","oars":2} {"state":"docked"}
$ kubectl get boat a -o jsonpath="$show"
  example.com/v1 1 {"hull":"plywood"}
$ kubectl get boat a --show-managed-fields -o jsonpath='{.metadata.managedFields[*].apiVersion}{"\n"}'
  example.com/v1beta1
$ rv=$(kubectl get boat a -o jsonpath='{.metadata.resourceVersion}'); sed -i 's/oars: {type: integer}/oars: {type: integer}, flag: {type: string, default: red}/' crd.yaml; kubectl apply -f crd.yaml; sleep 2
  customresourcedefinition.apiextensions.k8s.io/boats.example.com configured
$ kubectl get boats.v1beta1.example.com a -o jsonpath="$show"; test $rv = $(kubectl get boat a -o jsonpath='{.metadata.resourceVersion}') && echo untouched
  example.com/v1beta1 1 {"flag":"red","hull":"plywood","oars":2} {"state":"docked"}
  untouched
$ sed -i 's/default: red/default: blue/' crd.yaml; kubectl apply -f crd.yaml; sleep 2; kubectl get boats.v1beta1.example.com a -o jsonpath="$show"
  customresourcedefinition.apiextensions.k8s.io/boats.example.com configured
  example.com/v1beta1 1 {"flag":"blue","hull":"plywood","oars":2} {"state":"docked"}
$ sed -i 's/oars: {type: integer}, //' crd.yaml; kubectl apply -f crd.yaml; sleep 2; kubectl get boats.v1beta1.example.com a -o jsonpath="$show"
  customresourcedefinition.apiextensions.k8s.io/boats.example.com configured
  example.com/v1beta1 1 {"flag":"blue","hull":"plywood"} {"state":"docked"}
$ sed -i 's/flag: {/oars: {type: integer}, flag: {/' crd.yaml; kubectl apply -f crd.yaml; sleep 2; kubectl get boats.v1beta1.example.com a -o jsonpath="$show"
  customresourcedefinition.apiextensions.k8s.io/boats.example.com configured
  example.com/v1beta1 1 {"flag":"blue","hull":"plywood","oars":2} {"state":"docked"}
$ kubectl label boat a x=y; kubectl get boats.v1beta1.example.com a -o jsonpath="$show"
  boat.example.com/a labeled
  example.com/v1beta1 2 {"flag":"blue","hull":"plywood"} {"state":"docked"}
$ kubectl patch boat a --type merge -p '{"spec":{"hull":"aluminium"}}'
  The Boat "a" is invalid: spec.hull: Too long: may not be more than 5 bytes
  [exit 1]
$ echo '{"apiVersion":"example.com/v1beta1","kind":"Boat","metadata":{"name":"b"},"spec":{"hull":"oak","oars":4}}' | kubectl apply --server-side --field-manager old -f -
  boat.example.com/b serverside-applied
$ echo '{"apiVersion":"example.com/v1","kind":"Boat","metadata":{"name":"b"},"spec":{"hull":"pine"}}' | kubectl apply --server-side --field-manager new -f - 2>&1 | head -1
  error: Apply failed with 1 conflict: conflict with "old": .spec.hull
$ sed -i 's/storage: true/storage: X/; s/storage: false/storage: true/; s/storage: X/storage: false/' crd.yaml; kubectl apply -f crd.yaml; sleep 2; kubectl get boat b -o jsonpath="$show"
  customresourcedefinition.apiextensions.k8s.io/boats.example.com configured
  example.com/v1 1 {"hull":"oak"}
$ kubectl get boat b -o json | kubectl replace -f - -o jsonpath="$show"
  example.com/v1 2 {"hull":"oak","sails":1}
$ sed -i 's/v1beta1, served: true/v1beta1, served: false/' crd.yaml; kubectl apply -f crd.yaml; sleep 2; kubectl get --raw /apis/example.com/v1beta1/namespaces/default/boats; kubectl get boats -o name
  customresourcedefinition.apiextensions.k8s.io/boats.example.com configured
  Error from server (NotFound): the server could not find the requested resource
  boat.example.com/a
  boat.example.com/b
$ kubectl patch crd boats.example.com --subresource status --type merge -p '{"status":{"storedVersions":["v1beta1"]}}'
  customresourcedefinition.apiextensions.k8s.io/boats.example.com patched
$ kubectl patch crd boats.example.com --subresource status --type merge -p '{"status":{"storedVersions":[]}}'
  customresourcedefinition.apiextensions.k8s.io/boats.example.com patched
$ kubectl patch crd boats.example.com --subresource status --type merge -p '{"metadata":{"labels":{"a":"b"}},"status":{"storedVersions":["v1"]}}' -o jsonpath='{.metadata.labels} {.status.storedVersions}{"\n"}'
  {"a":"b"} ["v1"]
$ grep -v v1beta1 crd.yaml | kubectl apply -f -; sleep 2; kubectl get boat b -o name
  customresourcedefinition.apiextensions.k8s.io/boats.example.com configured
  boat.example.com/b
$ kubectl get boat a
  Error from server: request to convert CR from an invalid group/version: example.com/v1beta1
  [exit 1]
$ kubectl get boats
  Error from server: request to convert CR from an invalid group/version: example.com/v1beta1
  [exit 1]
$ kubectl delete boat a
  Error from server: request to convert CR from an invalid group/version: example.com/v1beta1
  [exit 1]
$ kubectl apply -f crd.yaml; sleep 2; kubectl get boats -o name
  customresourcedefinition.apiextensions.k8s.io/boats.example.com configured
  boat.example.com/a
  boat.example.com/b
$ kubectl get crd boats.example.com -o jsonpath='{range .status.conditions[*]}{.type} {.status} {.reason}{"\n"}{end}'
  NamesAccepted True NoConflicts
  Established True InitialNamesAccepted
$ kubectl patch crd boats.example.com --type json -p '[{"op":"replace","path":"/spec/versions/0/storage","value":true}]' 2>&1 | cut -c1-100
  The CustomResourceDefinition "boats.example.com" is invalid: spec.versions: Invalid value: [{"Name":
$ kubectl patch boat b -p '{"spec":{"hull":"ash"}}'
  error: application/strategic-merge-patch+json is not supported by example.com/v1, Kind=Boat: the body of the request was in an unknown format - accepted media types include: application/json-patch+json, application/merge-patch+json, application/apply-patch+yaml
  [exit 1]
$ kubectl delete crd boats.example.com; kubectl get --raw /apis/example.com/v1/boats
  customresourcedefinition.apiextensions.k8s.io "boats.example.com" deleted
  Error from server (NotFound): the server could not find the requested resource
  [exit 1]
