# kustomize's commands that write a kustomization, and its warnings. The usage that follows an error is left out.
$ k() { kustomize "$@" 2>&1 | sed -n "s,$PWD,,g; 1p"; }; mkdir -p base/more app comp; touch app/p.yaml app/e.env app/f.txt
$ cd base; kubectl create deployment web --image=nginx --dry-run=client -o yaml > web.yaml; kubectl create configmap c --dry-run=client -o yaml > more/c.yaml; echo notes > README
$ k edit set namespace x
  Error: Missing kustomization file 'kustomization.yaml'.
$ kustomize create --autodetect --recursive --labels a:b,c:d --annotations e:f --namesuffix -s; cat kustomization.yaml
  apiVersion: kustomize.config.k8s.io/v1beta1
  kind: Kustomization
  resources:
  - more/c.yaml
  - web.yaml
  nameSuffix: -s
  commonLabels:
    a: b
    c: d
  commonAnnotations:
    e: f
$ k create
  Error: kustomization file already exists
$ cd ../app; printf '# top\nresources:\n# inner\n- ../base\n\n# about images\nimages:\n- name: z\n  newTag: "1"\n- name: nginx\n  newName: my/nginx\nnamePrefix: a-\n' > kustomization.yaml
$ kustomize edit set image z=reg:5000/z busybox@sha256:abc q=w:2 'nginx=*:3'; kustomize edit set replicas b=1 a=2; kustomize edit set namespace n; cat kustomization.yaml
  # top
  # inner
  resources:
  - ../base
  # about images
  images:
  - digest: sha256:abc
    name: busybox
  - name: nginx
    newName: my/nginx
    newTag: "3"
  - name: q
    newName: w
    newTag: "2"
  - name: z
    newName: reg:5000/z
  namePrefix: a-
  apiVersion: kustomize.config.k8s.io/v1beta1
  kind: Kustomization
  replicas:
  - count: 2
    name: a
  - count: 1
    name: b
  namespace: "n"
$ k edit set image foo; k edit set replicas a; k edit set namespace; k edit add resource; k edit add patch; k edit add configmap x
  Error: invalid format of image, use one of the following options:
  Error: invalid format of replica, use the following format: <name>=<count>
  Error: must specify exactly one namespace value
  Error: must specify a resource file
  Error: must provide either patch or path
  Error: failed to validate flags: at least from-env-file, or from-file or from-literal must be set
$ rm kustomization.yaml; kustomize create --resources ../base; kustomize edit add resource '*.yaml'; kustomize edit add component ../comp; cat kustomization.yaml
  apiVersion: kustomize.config.k8s.io/v1beta1
  kind: Kustomization
  resources:
  - ../base
  - p.yaml
  components:
  - ../comp
$ kustomize edit remove resource p.yaml; kustomize edit add label a:b c:d; kustomize edit set label a:z; kustomize edit remove label c; kustomize edit add label x:y --without-selector
$ k edit add label a:c; k edit remove annotation zz
  Error: label a already in kustomization file. Use --force to override.
  Error: commonAnnotations is not defined in kustomization file
$ kustomize edit add configmap c --from-file=f.txt --from-literal=a=b; k edit add configmap c --from-literal=a=c; kustomize edit add secret s --from-env-file=e.env --disableNameSuffixHash
  Error: failed to create configmap: configmap c illegally repeats the key `a`
$ kustomize edit add patch --path p.yaml --kind Deployment --name web; cat kustomization.yaml
  apiVersion: kustomize.config.k8s.io/v1beta1
  kind: Kustomization
  resources:
  - ../base
  components:
  - ../comp
  commonLabels:
    a: z
  labels:
  - pairs:
      x: "y"
  configMapGenerator:
  - files:
    - f.txt
    literals:
    - a=b
    name: c
  secretGenerator:
  - envs:
    - e.env
    name: s
    options:
      disableNameSuffixHash: true
    type: Opaque
  patches:
  - path: p.yaml
    target:
      kind: Deployment
      name: web
$ printf 'bases: [../base]\ncommonLabels: {a: c}\n' > kustomization.yaml; kustomize build 2>/dev/null | grep -c 'a: c'; kubectl kustomize 2>&1 | cut -c1-40 | grep Warning
  4
  # Warning: 'bases' is deprecated. Please
  # Warning: 'commonLabels' is deprecated.
  # Warning: 'commonLabels' is deprecated.
$ kustomize edit fix >/dev/null 2>&1; cat kustomization.yaml
  apiVersion: kustomize.config.k8s.io/v1beta1
  kind: Kustomization
  resources:
  - ../base
  labels:
  - includeSelectors: true
    pairs:
      a: c
$ cd ..; echo 'resources: [../base/web.yaml]' > comp/kustomization.yaml; kubectl kustomize comp --load-restrictor LoadRestrictionsNone | grep ^kind
  kind: Deployment
$ k build nope; k build base/web.yaml; echo 'resources: [no/such.yaml]' > comp/kustomization.yaml; k build comp
  Error: must build at directory: not a valid directory: evalsymlink failure on 'nope' : lstat /nope: no such file or directory
  Error: must build at directory: 'base/web.yaml': file is not directory
  Error: accumulating resources: accumulation err='accumulating resources from 'no/such.yaml': evalsymlink failure on '/comp/no/such.yaml' : lstat /comp/no: no such file or directory': must build at directory: not a valid directory: evalsymlink failure on '/comp/no/such.yaml' : lstat /comp/no: no such file or directory
