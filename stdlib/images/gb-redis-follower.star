"""The Redis follower of kubernetes.io's guestbook."""

def main(process):
    leader = "redis-leader"
    if process.getenv("GET_HOSTS_FROM") == "env":
        leader = process.getenv("REDIS_LEADER_SERVICE_HOST", "")
    return process.exec(["redis-server", "--replicaof", leader, "6379"])

image("*/gb-redis-follower", like = "redis", main = main)
