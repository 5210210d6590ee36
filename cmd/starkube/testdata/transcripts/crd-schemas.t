# Often-reported details of custom resources.
$ cat > crd.yaml <<'EOF'
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: cars.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Car, plural: cars, shortNames: [po]}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}, scale: {specReplicasPath: .spec.n, statusReplicasPath: .status.n}}
    additionalPrinterColumns: [{name: Tags, type: string, jsonPath: '.spec.tags[*]'}, {name: N, type: string, jsonPath: .spec.n}, {name: Map, type: string, jsonPath: .spec.extra}]
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, required: [n], properties: {n: {type: integer}, note: {type: string}}}
          spec:
            type: object
            properties:
              n: {type: integer}
              tags: {type: array, items: {type: string}}
              maybe: {type: string, nullable: true, default: a}
              sure: {type: string, default: b}
              extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
              template: {type: object, properties: {metadata: {type: object}}}
              id: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: is fixed}]}
EOF
$ sed -i 's/name: N,/name: "N",/; s/\[n\]/["n"]/; s/{n: /{"n": /; s/ n: {/ "n": {/' crd.yaml; kubectl apply -f crd.yaml; kubectl wait --for=condition=Established crd/cars.example.com
  customresourcedefinition.apiextensions.k8s.io/cars.example.com created
  customresourcedefinition.apiextensions.k8s.io/cars.example.com condition met
$ car() { echo '{"apiVersion":"example.com/v1","kind":"Car","metadata":{"name":"'$1'"},'"$2}"; }
$ car a '"spec":{"maybe":null,"sure":null,"tags":["x","y"],"id":"1","extra":{"k":1.0}},"status":{"n":1}' | kubectl create -f - -o jsonpath='{.spec} {.status}{"\n"}'
  {"extra":{"k":1},"id":"1","maybe":null,"sure":"b","tags":["x","y"]}
$ kubectl get cars
  NAME TAGS N MAP
  a x {"k":1}
$ car b '"spec":{"template":{"metadata":{"labels":{"a":"b"}}}}' | kubectl apply -f -
  Error from server (BadRequest): error when creating "STDIN": Car in version "v1" cannot be handled as a Car: strict decoding error: unknown field "spec.template.metadata.labels"
  [exit 1]
$ car b '"spec":{"template":{"metadata":{"labels":{"a":"b"}}}}' | kubectl apply --server-side -f -
  car.example.com/b serverside-applied
$ car b '"spec":{"tags":["a",null]}' | kubectl create -f -
  The Car "b" is invalid:
  * spec.tags[1]: Invalid value: "null": spec.tags[1] in body must be of type string: "null"
  * <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation
  [exit 1]
$ car b '"spec":{"tags":null}' | kubectl apply --server-side -f -
  The Car "b" is invalid:
  * spec.tags: Invalid value: "null": spec.tags in body must be of type array: "null"
  * <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation
  [exit 1]
$ kubectl scale car a --replicas 2; kubectl get car a -o jsonpath='{.metadata.generation} {.spec.n}{"\n"}'
  car.example.com/a scaled
  2 2
$ kubectl patch car a --subresource status --type merge -p '{"status":{"note":"x"}}'
  The Car "a" is invalid:
  * status.n: Required value
  * <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation
  [exit 1]
$ kubectl patch car a --subresource status --type merge -p '{"metadata":{"labels":{"a":"b"}},"status":{"n":1,"odd":1}}' -o jsonpath='{.metadata.generation} {.metadata.labels} {.status}{"\n"}'
  Warning: unknown field "status.odd"
  2 {"n":1}
$ kubectl patch car a --type merge -p '{"status":{"n":5}}'
  car.example.com/a patched (no change)
$ kubectl patch car a --type merge -p '{"spec":{"id":"2"}}'; kubectl patch car a --type merge -p '{"spec":{"id":null}}'
  The Car "a" is invalid: spec.id: Invalid value: "string": is fixed
  car.example.com/a patched
$ car a '"spec":{}' | kubectl replace --raw /apis/example.com/v1/namespaces/default/cars/a -f -
  The cars "a" is invalid: metadata.resourceVersion: Invalid value: 0: must be specified for an update
  [exit 1]
$ kubectl patch car a --type merge -p '{"metadata":{"finalizers":["keep"]}}'; kubectl delete car a --wait=false; kubectl get car a -o jsonpath='{.metadata.generation} {.metadata.deletionGracePeriodSeconds}{"\n"}'
  Warning: metadata.finalizers: "keep": prefer a domain-qualified finalizer name to avoid accidental conflicts with other finalizer writers
  car.example.com/a patched
  car.example.com "a" deleted from default namespace
  4 0
$ kubectl patch car a --type merge -p '{"metadata":{"finalizers":["keep","a.b/c"]}}'
  The Car "a" is invalid: metadata.finalizers: Forbidden: no new finalizers can be added if the object is being deleted, found new finalizers []string{"a.b/c"}
  [exit 1]
$ kubectl get cars --field-selector spec.n=2
  Error from server (BadRequest): Unable to find "example.com/v1, Resource=cars" that match label selector "", field selector "spec.n=2": field label not supported: spec.n
  [exit 1]
$ kubectl delete crd cars.example.com --wait=false; sleep 2; car c '"spec":{}' | kubectl create -f -
  customresourcedefinition.apiextensions.k8s.io "cars.example.com" deleted
  Error from server (Forbidden): error when creating "STDIN": cars.example.com "c" is forbidden: create not allowed while custom resource definition is terminating
  [exit 1]
$ kubectl apply -f crd.yaml
  Warning: Detected changes to resource cars.example.com which is currently being deleted.
  customresourcedefinition.apiextensions.k8s.io/cars.example.com unchanged
$ kubectl patch car a --type merge -p '{"metadata":{"finalizers":null}}'; kubectl wait --for=delete crd/cars.example.com >/dev/null; kubectl get crd
  car.example.com/a patched
  No resources found
$ sed 's/cars.example.com/cars.k8s.io/; s/group: example.com/group: k8s.io/' crd.yaml | kubectl apply -f -
  The CustomResourceDefinition "cars.k8s.io" is invalid: metadata.annotations[api-approved.kubernetes.io]: Required value: protected groups must have approval annotation "api-approved.kubernetes.io", see https://github.com/kubernetes/enhancements/pull/1111
  [exit 1]
$ sed 's/^spec:/spec:\n  preserveUnknownFields: true/' crd.yaml | kubectl apply -f - 2>&1 | cut -c1-200
  The CustomResourceDefinition "cars.example.com" is invalid:
  * spec.preserveUnknownFields: Invalid value: true: must be false in order to use defaults in the schema
  * spec.preserveUnknownFields: Invalid value: true: cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead
$ sed 's/default: b/default: 7/; s/type: array, items: {type: string}/type: array/' crd.yaml | kubectl apply -f -
  The CustomResourceDefinition "cars.example.com" is invalid: spec.validation.openAPIV3Schema.properties[spec].properties[tags].items: Required value: must be specified
  [exit 1]
$ sed 's/type: array,/type: array, uniqueItems: true,/; s/sure: {type: string,/sure: {format: colour, type: string,/' crd.yaml | kubectl apply -f -
  The CustomResourceDefinition "cars.example.com" is invalid: spec.validation.openAPIV3Schema.properties[spec].properties[tags].uniqueItems: Forbidden: uniqueItems cannot be set to true since the runtime complexity becomes quadratic
  [exit 1]
$ sed 's/"n": {type: integer}/"n": {type: integer, format: int32}/; s/sure: {type: string,/sure: {format: colour, type: string,/' crd.yaml | kubectl apply -f -; kubectl label crd cars.example.com a=b
  Warning: unrecognized format "colour"
  customresourcedefinition.apiextensions.k8s.io/cars.example.com created
  customresourcedefinition.apiextensions.k8s.io/cars.example.com labeled
$ kubectl patch crd cars.example.com --type merge -p '{"spec":{"names":{"kind":"Auto"}}}'
  The CustomResourceDefinition "cars.example.com" is invalid: spec.names.kind: Invalid value: "Auto": field is immutable
  [exit 1]
$ kubectl patch crd cars.example.com --type merge -p '{"spec":{"conversion":{"strategy":"Webhook","webhook":{"conversionReviewVersions":["v1"],"clientConfig":{"service":{"name":"a","namespace":"b"}}}}}}' -o jsonpath='{..clientConfig}{"\n"}'
  {"service":{"name":"a","namespace":"b","port":443}}
