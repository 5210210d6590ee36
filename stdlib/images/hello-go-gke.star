"""The back end of kubernetes.io's "Connect a Frontend to a Backend Using Services"."""

def main(process):
    process.listen(80, lambda request: (200, '{"message":"Hello"}\n', {"Content-Type": "application/json"}))

image("gcr.io/google-samples/hello-go-gke", main = main)
