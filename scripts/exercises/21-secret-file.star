load("_course.star", "app", "pods", "up")

title = "Hand a pod a Secret"
topic = "configuration"
task = """
Store the token t0ps3cret in a Secret called api, and give it to the pods of
web as the file /etc/api/token.
"""

def setup():
    app("web", "nginx")

def from_the_secret():
    patch("secret/api", {"stringData": {key: "rotated" for key in get("secret/api").to_dict()["data"]}})
    delete(pods("web"))
    assert.eq(exec(up("deploy/web"), "cat /etc/api/token"), "rotated")

checks = [
    (1, "the file holds the token", lambda: assert.eq(exec(up("deploy/web"), "cat /etc/api/token").strip(), "t0ps3cret")),
    (1, "it comes from the Secret", from_the_secret),
]

hints = [
    "kubectl create secret generic encodes the value for you.",
    "Mount the Secret at /etc/api: each key becomes a file.",
]

solution = """
kubectl create secret generic api --from-literal=token=t0ps3cret
kubectl patch deployment web -p '
spec:
  template:
    spec:
      volumes: [{name: api, secret: {secretName: api}}]
      containers:
      - name: web
        volumeMounts: [{name: api, mountPath: /etc/api}]'
"""

wrong = [
    solution.replace("t0ps3cret", "dDBwczNjcmV0"),
    solution.replace("/etc/api", "/etc/api/token"),
]
