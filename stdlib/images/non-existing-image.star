"""The name by which kubernetes.io's page on pod failure policies makes a pull fail."""

image("*/non-existing-repo/non-existing-image", missing = True)
