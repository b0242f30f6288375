# Generated from deploy/charts/quorum-ensemble by `go run ./tools/examples`.

# The agent's flags, for the server's container and the sidecar alike.
apiVersion: v1
kind: ConfigMap
metadata:
  name: etcd-agent
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
data:
  QUORUM_AGENT_SYSTEM: etcd
  QUORUM_AGENT_VOLUME: /var/lib/etcd
  QUORUM_AGENT_PLACEMENT_DIR: /etc/quorum/placement
  QUORUM_AGENT_TLS_DIR: /etc/quorum/secret
  QUORUM_AGENT_SETTINGS_FILE: /etc/quorum/settings/etcd.yaml
---
# Your own etcd settings. The agent adds those for members, addresses, folders and TLS.
apiVersion: v1
kind: ConfigMap
metadata:
  name: etcd-settings
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
data:
  etcd.yaml: |
    # In milliseconds, for round trips of up to about 200 between regions.
    heartbeat-interval: 200
    election-timeout: 2000
    auto-compaction-mode: periodic
    auto-compaction-retention: 1h
