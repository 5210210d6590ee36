"""The front end of kubernetes.io's "Connect a Frontend to a Backend Using Services": nginx as a proxy for the Service hello."""

SITE = "server { listen 80; location / { proxy_pass http://hello; } }\n"

image("gcr.io/google-samples/hello-frontend", like = "nginx", files = {"/etc/nginx/conf.d/default.conf": SITE})
