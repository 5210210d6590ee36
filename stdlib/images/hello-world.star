"""Docker's first example, which prints a greeting and ends."""

def main(_process):
    print("\nHello from Docker!\nThis message shows that your installation appears to be working correctly.\n")

image("*/library/hello-world", like = "scratch", command = ["/hello"], main = main)
