apiVersion: v2
name: my-app
description: Web servers behind an Ingress
version: 0.1.0
appVersion: stable-alpine
