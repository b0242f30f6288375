apiVersion: v2
name: quorum-estimator
description: Tells a Karmada scheduler how many more of a pod a cluster can run
type: application
version: 0.1.0
appVersion: dev
