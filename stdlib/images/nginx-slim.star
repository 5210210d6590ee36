"""The nginx of kubernetes.io's StatefulSet tutorials, which serves /usr/share/nginx/html and has curl."""

for name in ["registry.k8s.io", "k8s.gcr.io", "gcr.io/google_containers"]:
    image(name + "/nginx-slim", like = "nginx")
