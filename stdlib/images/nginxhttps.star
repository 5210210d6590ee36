"""The nginx of kubernetes.io's "Connecting Applications with Services", which mounts its own configuration."""

image("*/bprashanth/nginxhttps", like = "nginx")
