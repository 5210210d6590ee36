# Commands with several faults or results, whose order a library leaves to chance.
exec 2>&1
cat >twice.yaml <<'EOF'
apiVersion: v1
kind: Pod
metadata: {name: twice}
spec:
  containers:
  - name: main
    image: nginx
    env: [{name: A, value: "1"}, {name: A, value: "2"}]
    ports: [{containerPort: 80}, {containerPort: 80}]
  - {name: other, image: nginx, one: 1, two: 2, three: 3, args: 4, tty: 5}
EOF
kubectl apply --server-side -f twice.yaml
kubectl apply --server-side --validate=false -f twice.yaml
kubectl apply -f twice.yaml

kubectl create configmap shared
map() { echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}, data: {$1}}"; }
for owner in a b c d; do map "$owner: x" | kubectl apply --server-side --field-manager=$owner -f -; done
map "a: z, b: z, c: z, d: z" | kubectl apply --server-side -f -
map "a: z, b: z, c: z, d: z" | kubectl diff --server-side -f -
map "'a a': z, 'b b': z, 'c c': z, 'd d': z" | kubectl apply -f -

kubectl create -f - <<'EOF'
apiVersion: v1
kind: Pod
metadata:
  name: faulty
  labels: {a: "-", b: "-b", c: "c-", "d d": x}
  annotations: {"a a": x, "b b": x, "c c": x}
spec:
  nodeSelector: {a: "-", b: "-b", c: "c-"}
  containers:
  - name: main
    image: nginx
    resources: {requests: {cpu: 2, memory: 2Gi, a: 1, b: 1}, limits: {cpu: 1, memory: 1Gi, c: 1, d: 1}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: faulty}
spec:
  selector: {matchLabels: {a: "-", b: "-b", c: "c-"}}
  template: {metadata: {labels: {a: "-", b: "-b", c: "c-"}}, spec: {containers: [{name: main, image: nginx}]}}
---
apiVersion: v1
kind: Service
metadata: {name: faulty}
spec: {selector: {a: "-", b: "-b", c: "c-"}, ports: [{port: 80}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          a: {type: integer}
          b: {type: integer}
          c: {type: string, enum: [x]}
          d: {type: string, maxLength: 1}
          e: {type: integer, x-kubernetes-validations: [{rule: self > 5}]}
          f: {type: integer, x-kubernetes-validations: [{rule: self > 6}]}
          g: {type: integer, x-kubernetes-validations: [{rule: self > 7}]}
EOF
widget() { echo "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, $1}"; }
for fields in "a: x, b: x, c: z, d: long" "e: 1, f: 1, g: 1" "p: 1, q: 1, r: 1"; do
  widget "$fields" | kubectl create -f -
  widget "$fields" | kubectl apply --server-side -f -
done
kubectl label configmap shared 'a=-' 'b=-b' 'c=c-'
kubectl label configmap shared a=1 b=1 c=1
kubectl label configmap shared a=2 b=2 c=2
kubectl label configmap shared --list
kubectl annotate configmap shared a=1 b=1 c=1
kubectl annotate configmap shared a=2 b=2 c=2
kubectl annotate configmap shared --list
kubectl get configmap shared -o 'jsonpath={.metadata.*} {..manager}{"\n"}'
kubectl create quota all --hard=cpu=1,memory=1Gi,pods=0,limits.cpu=1
kubectl run unbounded --image=nginx
kubectl delete quota all
kubectl create deployment web --image=nginx
kubectl set env deployment/web --from=configmap/shared
kubectl set env deployment/web --list
kubectl create role reader --verb=get --resource=pods,deployments,jobs,ingresses -o yaml
kubectl describe role reader
kubectl set resources deployment/web --limits=cpu=1,memory=1Gi --requests=cpu=1,memory=1Gi
kubectl set selector service/kubernetes a=1,b=2,c=3 --dry-run=client -o name
kubectl taint nodes --all a=1:NoSchedule b=1:NoSchedule c=1:NoSchedule
kubectl taint nodes --all a=2:NoSchedule b=2:NoSchedule c=2:NoSchedule
kubectl taint nodes --all a- b- c-
kubectl rollout status deployment/web
kubectl describe deployments,pods,configmaps,nodes,services
kubectl drain -l '!node-role.kubernetes.io/control-plane' --dry-run=client
kubectl auth can-i --list --as=jo
kubectl api-resources -o wide
kubectl config set clusters.x.certificate-authority ca.crt
kubectl config view

mkdir -p c/templates
printf 'apiVersion: v2\nname: c\nversion: 1.0.0\n' >c/Chart.yaml
printf 'a: {x: 1}\nb: {x: 1}\nc: {x: 1}\nd: {x: 1}\n' >c/values.yaml
for name in p q r s; do
  mkdir -p c/charts/$name/templates
  printf 'apiVersion: v2\nname: %s\nversion: 1.0.0\n' $name >c/charts/$name/Chart.yaml
  echo "notes of $name" >c/charts/$name/templates/NOTES.txt
  echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: $name}}" >c/charts/$name/templates/map.yaml
done
echo '{{ .Capabilities.APIVersions | toJson | sha256sum }} {{ (genCA "x" 1).Cert | sha256sum }}' >c/templates/NOTES.txt
helm install r c --render-subchart-notes --set a.x.y=1,b.x.y=1,c.x.y=1,d.x.y=1
helm upgrade r c --dry-run=client
helm upgrade r c --render-subchart-notes
kubectl get secret -l owner=helm -o yaml
echo '{apiVersion: v1, kind: Service, metadata: {name: "{{ randAlpha 20 }} {{ now }}"}}' >c/templates/a.yaml
helm lint c
echo 'versions: {{ .Capabilities.APIVersions | toJson | sha256sum }}' >c/templates/a.yaml
helm template c
echo 'a: [' >c/templates/a.yaml
helm template c --debug
rm c/templates/a.yaml
echo '{"properties": {"a": {"type": "string"}, "b": {"type": "string"}, "c": {"type": "string"},
  "d": {"additionalProperties": false}}}' >c/values.schema.json
helm template c --set d.p=1,d.q=1,d.r=1
helm lint c

mkdir k
map "a: b" >k/map.yaml
cat >k/kustomization.yaml <<'EOF'
resources: [map.yaml]
vars: [{name: UNUSED, objref: {apiVersion: v1, kind: ConfigMap, name: shared}}]
EOF
kustomize build k

for flags in --dry-run=client --save-config; do
  kubectl create deployment names --image=registry.k8s.io/serve_hostname --image=nginx $flags -o yaml
done
echo the end
