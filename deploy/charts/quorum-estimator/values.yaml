# What to install, and so where:
#   host      beside Karmada's pods: an estimator for each of `clusters`
#   rbac      in each of those clusters: the ServiceAccount, token and rights of its estimator
#   member    in a cluster: its own estimator, with its rights
#   sidecar   in a cluster: rights, a Service, and a patch that adds the estimator to karmada-agent's pods
installMode: host

# The clusters' names in Karmada; exactly one for member and sidecar. With host, each has
# its kubeconfig where Karmada's estimator would: in the Secret <cluster>-kubeconfig, under a key of that name.
clusters: []

# For member and sidecar: the scheduler's HOST:PORT, where the scheduler cannot dial the estimator.
# The estimator then dials out, and has no Service. Its certificate's common name must be estimator:<cluster>.
connect: ""

service:
  # A Service is named <prefix>-<cluster>. Karmada's scheduler looks for karmada-scheduler-estimator.
  prefix: quorum-estimator
  type: ClusterIP
  annotations: {}

# The Secret with the estimator's certificate, and its keys. With host and no secretName, the chart generates
# an authority, quorum-estimator-cert and, for the scheduler, quorum-estimator-client-cert.
tls:
  secretName: ""
  ca: ca.crt
  cert: tls.crt
  key: tls.key

# For sidecar. Karmada's chart names both after its release.
agent:
  serviceAccountName: karmada-agent-sa
  podLabels: {app: karmada-agent}

image:
  repository: quorum-estimator
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
# More flags, such as --v=4. They win over the chart's own.
extraArgs: []
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {cpu: "2", memory: 1Gi}

# The rest is for host and member.
replicas: 1
imagePullSecrets: []
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
