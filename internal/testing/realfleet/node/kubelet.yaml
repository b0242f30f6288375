apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  x509: {clientCAFile: "{{.Serving.CA}}"}
tlsCertFile: "{{.Serving.Cert}}"
tlsPrivateKeyFile: "{{.Serving.Key}}"
clusterDomain: cluster.local
clusterDNS: ["{{.DNS}}"]
resolvConf: ""
volumePluginDir: /var/lib/kubelet/volume-plugins
failCgroupV1: false
failSwapOn: false
makeIPTablesUtilChains: false
oomScoreAdj: 0
