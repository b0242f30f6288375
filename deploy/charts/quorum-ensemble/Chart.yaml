apiVersion: v2
name: quorum-ensemble
description: etcd, ZooKeeper or MongoDB across Karmada's clusters, so that a majority survives the loss of a region
type: application
version: 0.1.0
appVersion: dev
