"""The PHP page of kubernetes.io's autoscaling walkthrough, which computes for a while and says OK."""

def main(process):
    process.listen(80, lambda request: "OK!" if request.path in ("/", "/index.php") else 404)

for name in ["registry.k8s.io", "k8s.gcr.io", "gcr.io/google_containers"]:
    image(name + "/hpa-example", user = 0, workdir = "/var/www/html", main = main)
