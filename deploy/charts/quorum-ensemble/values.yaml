# Install this chart in Karmada's API server. docs/chart.md tells the rest.

# Required: etcd, zookeeper or mongodb. systems/<system>.yaml has its image, resources and default settings.
system: ""
replicas: 5

# The server's container.
image: "" # the system's stock image
resources: {} # replaces the system's
env: {} # more variables, by name
# The server's own settings, by name, laid over the system's defaults.
serverSettings: {}
# Each member's claim. Neither can change after the install: see `kubectl quorum grow-volumes`.
storage:
  size: 8Gi
  className: "" # each cluster's default

schedulerName: quorum-scheduler
# The scheduler's settings of docs/settings.md, without their prefix. null takes one out.
settings:
  survive: region
  drains: Guarded
# The policy's spec.placement. Empty, it selects every cluster.
placement: {}

# How members find each other. It cannot change after the install.
network:
  # karmada      a MultiClusterService, which needs routable pods and Karmada's feature gate of that name
  # clusterset   ServiceExports, for Submariner or another Multi-Cluster Services implementation
  # custom       nothing: you make the address resolve
  type: karmada
  # The template of a member's host name, in place of the type's own.
  address: ""

tls:
  # Your own Secret, on the hub. Without one the chart makes the certificates, and keeps them across upgrades.
  secretName: ""
  # More DNS names and IPv4 addresses at which clients call the members, for the chart's certificate.
  extraNames: []

# The server's own Prometheus metrics, on the pod's port "metrics", without TLS. For MongoDB, the agent's on the port "health".
metrics: true
# The hub refuses to delete the release's objects, and `helm uninstall` leaves them running.
deletionProtection: true

agent:
  image: "" # quorum-agent:<the chart's appVersion>
  resources: {} # replaces those of the sidecar and the init container
  # interval, founding-grace and learner-timeout, as in docs/agent.md.
  flags: {}

imagePullSecrets: []
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
