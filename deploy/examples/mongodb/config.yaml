# Generated from deploy/charts/quorum-ensemble by `go run ./tools/examples`.

# The agent's flags, for the server's container and the sidecar alike.
apiVersion: v1
kind: ConfigMap
metadata:
  name: mongo-agent
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
data:
  QUORUM_AGENT_SYSTEM: mongodb
  QUORUM_AGENT_VOLUME: /var/lib/mongodb
  QUORUM_AGENT_PLACEMENT_DIR: /etc/quorum/placement
  QUORUM_AGENT_TLS_DIR: /etc/quorum/secret
  QUORUM_AGENT_PASSWORD_FILE: /etc/quorum/secret/password
  QUORUM_AGENT_SECRET_DIR: /etc/quorum/secret
  QUORUM_AGENT_SETTINGS_FILE: /etc/quorum/settings/mongod.conf
---
# Your own MongoDB settings. The agent adds those for members, addresses, folders and TLS.
apiVersion: v1
kind: ConfigMap
metadata:
  name: mongo-settings
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
data:
  mongod.conf: |
    # Without a memory limit, the default is half of the node's memory.
    storage.wiredTiger.engineConfig.cacheSizeGB: 0.5
    # The default leaves too little of the agent's 20 seconds for closing the files.
    setParameter.shutdownTimeoutMillisForSignaledShutdown: 3000
