apiVersion: v2
name: edgewise
description: Runs a small site on the least energy with which every tenant's SLO holds
type: application
version: 0.1.0
appVersion: 0.1.0
