apiVersion: v2
name: controller
description: The least that runs ingress-nginx, with the defaults of upstream's chart
version: 0.1.0
appVersion: v1.15.1
