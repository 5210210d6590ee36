"""The Redis follower of kubernetes.io's guestbook."""

image("*/gb-redis-follower", like = "redis", command = ["redis-server", "--replicaof", "redis-leader", "6379"])
