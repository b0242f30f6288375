# Generated from deploy/charts/quorum-ensemble by `go run ./tools/examples`.

# The agent's flags, for the server's container and the sidecar alike.
apiVersion: v1
kind: ConfigMap
metadata:
  name: zk-agent
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
data:
  QUORUM_AGENT_SYSTEM: zookeeper
  QUORUM_AGENT_VOLUME: /data
  QUORUM_AGENT_PLACEMENT_DIR: /etc/quorum/placement
  QUORUM_AGENT_TLS_DIR: /etc/quorum/secret
  QUORUM_AGENT_PASSWORD_FILE: /etc/quorum/secret/password
  QUORUM_AGENT_SETTINGS_FILE: /etc/quorum/settings/zoo.cfg
---
# Your own ZooKeeper settings. The agent adds those for members, addresses, folders and TLS.
apiVersion: v1
kind: ConfigMap
metadata:
  name: zk-settings
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
data:
  zoo.cfg: |
    tickTime=2000
    initLimit=30
    syncLimit=5
    autopurge.purgeInterval=1
    autopurge.snapRetainCount=3
    # The default lets a server that has long had no quorum wait a minute before it looks again.
    fastleader.maxNotificationInterval=2000
