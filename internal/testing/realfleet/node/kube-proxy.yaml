apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
clientConnection: {kubeconfig: "{{.Dir}}/kube-proxy.kubeconfig"}
mode: "{{.ProxyMode}}"
oomScoreAdj: 0
# The size of the connection table is the whole machine's.
conntrack: {maxPerCore: 0}
