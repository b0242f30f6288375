apiVersion: v1
kind: ServiceAccount
metadata: {name: coredns, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: coredns}
rules:
  - {apiGroups: [""], resources: [services, namespaces], verbs: [list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
  - {apiGroups: [multicluster.x-k8s.io], resources: [serviceimports], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: coredns}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: coredns}
subjects: [{kind: ServiceAccount, name: coredns, namespace: kube-system}]
---
# A cluster has no upstream here. Records live for 30 seconds, as with kubeadm.
apiVersion: v1
kind: ConfigMap
metadata: {name: "coredns-{{.Variant}}", namespace: kube-system}
data:
  Corefile: |
    .:53 {
      errors
      ready
      kubernetes cluster.local in-addr.arpa {{if .ClusterSet}}clusterset.local{{end}} {
        {{if .ClusterSet}}multicluster clusterset.local{{end}}
        ttl 30
      }
      cache 30 {
        disable success cluster.local
        disable denial cluster.local
      }
      loadbalance
    }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: coredns}
  template:
    metadata:
      labels: {app: coredns, variant: "{{.Variant}}"}
    spec:
      serviceAccountName: coredns
      containers:
        - name: coredns
          image: coredns:pinned
          args: [-conf, /etc/coredns/Corefile]
          readinessProbe:
            httpGet: {path: /ready, port: 8181}
            periodSeconds: 2
            timeoutSeconds: 5
          volumeMounts: [{name: settings, mountPath: /etc/coredns}]
      volumes:
        - name: settings
          configMap: {name: "coredns-{{.Variant}}"}
---
apiVersion: v1
kind: Service
metadata: {name: kube-dns, namespace: kube-system}
spec:
  clusterIP: "{{.ServiceIP}}"
  selector: {app: coredns}
  ports:
    - {name: dns, port: 53, protocol: UDP}
    - {name: dns-tcp, port: 53, protocol: TCP}
