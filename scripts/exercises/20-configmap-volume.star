load("@stdlib//manifests.star", "configmap")
load("_course.star", "answers", "app", "pods")

title = "Serve files from a ConfigMap"
topic = "configuration"
task = """
The ConfigMap site holds an index.html. Have web serve it from
/usr/share/nginx/html, so that a change to the ConfigMap shows without a
restart.
"""

def setup():
    apply(configmap("site", {"index.html": "open"}))
    app("web", "nginx")

def serves(text):
    sleep("2m")
    assert.eq(answers("http://" + pods("web")[0].status.podIP).body, text)

def follows():
    patch("configmap/site", {"data": {"index.html": "closed"}})
    serves("closed")

checks = [
    (1, "the page is served", lambda: serves("open")),
    (1, "a change shows", follows),
]

hints = [
    "A volume of the type configMap has a file for each key.",
    "A file that is mounted with subPath is never updated.",
]

solution = """
kubectl patch deployment web -p '
spec:
  template:
    spec:
      volumes: [{name: site, configMap: {name: site}}]
      containers:
      - name: web
        volumeMounts: [{name: site, mountPath: /usr/share/nginx/html}]'
"""

wrong = [
    solution.replace("/html}", "/html/index.html, subPath: index.html}"),
]
