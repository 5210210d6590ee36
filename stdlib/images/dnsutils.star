"""The images with BIND's tools that older DNS tutorials use."""

load("_common.star", "tools")

image("*/tutum/dnsutils", like = "ubuntu", programs = tools("dig host nslookup ping ip"))
image("gcr.io/kubernetes-e2e-test-images/dnsutils", like = "alpine", programs = tools("dig host"))
