"""Google's old copy of BusyBox, which kubernetes.io's "Debug Services" uses."""

for name in ["gcr.io/google-containers", "gcr.io/google_containers"]:
    image(name + "/busybox", like = "busybox:1.28")
