# Karmada has two API servers, so the chart is installed once in each:
#   rbac   in Karmada's own: the scheduler's ServiceAccount, token and rights
#   host   in the cluster that runs Karmada's pods: the scheduler's pods
installMode: host

# Give both installs the same schedulerName and lease.
# The schedulerName of the policies to serve. It also names every object of the chart.
schedulerName: quorum-scheduler
# The Lease, in Karmada's API server, by which the pods choose their leader.
lease:
  namespace: karmada-system
  name: "" # the schedulerName

# The Secret with a kubeconfig for Karmada's API server.
kubeconfig:
  secretName: "" # <schedulerName>-config
  key: karmada.config

estimators:
  enabled: false
  # A cluster's estimator is the Service <servicePrefix>-<cluster> in this release's namespace,
  # unless the Cluster has the annotation quorum-scheduler.io/estimator.
  servicePrefix: quorum-estimator
  # The Secret with the client certificate, and its keys. The quorum-estimator chart generates this one.
  tls:
    secretName: quorum-estimator-client-cert
    ca: ca.crt
    cert: tls.crt
    key: tls.key
  # Accept estimators that dial the scheduler, at the Service <schedulerName>-connect. This does not need `enabled` above.
  connect:
    enabled: false
    service:
      type: ClusterIP
      # 0 lets Kubernetes choose. Every estimator that dials it keeps the number.
      nodePort: 0
      annotations: {}
    # The chart makes an authority, the scheduler's certificate for these names and IP addresses,
    hosts: []
    # and for each of these clusters the Secret <schedulerName>-estimator-<cluster>, to be copied there.
    clusters: []
    # Or your own Secret with ca.crt, tls.crt and tls.key, in place of hosts and clusters.
    secretName: ""

image:
  repository: quorum-scheduler
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One leads, and the others stand by.
replicas: 2
# More flags, such as --v=2. They win over the chart's own.
extraArgs: []
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {cpu: "2", memory: 1Gi}
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
# Replaces the default, which prefers a node for each pod.
affinity: {}
