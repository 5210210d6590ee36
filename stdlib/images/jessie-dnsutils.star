"""Debian with its dnsutils package, from test/images/jessie-dnsutils in Kubernetes' repository."""

load("_common.star", "tools")

image("*/e2e-test-images/jessie-dnsutils", like = "debian", programs = tools("dig host nslookup ping ip"))
