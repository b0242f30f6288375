# An etcd with a fixed member list and no agent. The test replaces SUBNET.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: etcd
spec:
  replicas: 3
  serviceName: etcd
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: etcd}
  template:
    metadata:
      labels: {app: etcd}
    spec:
      containers:
        - name: etcd
          image: gcr.io/etcd-development/etcd:v3.6.17
          command:
            - /usr/local/bin/etcd
            - --name=$(POD)
            - --data-dir=/var/lib/etcd/data
            - --initial-cluster=etcd-0=http://SUBNET.1:2380,etcd-1=http://SUBNET.2:2380,etcd-2=http://SUBNET.3:2380
            - --listen-peer-urls=http://$(POD_IP):2380
            - --initial-advertise-peer-urls=http://$(POD_IP):2380
            - --listen-client-urls=https://$(POD_IP):2379
            - --advertise-client-urls=https://$(POD_IP):2379
            - --cert-file=/etc/secret/tls.crt
            - --key-file=/etc/secret/tls.key
          env:
            - name: POD
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          volumeMounts:
            - {name: data, mountPath: /var/lib/etcd}
            - {name: secret, mountPath: /etc/secret}
      volumes:
        - name: secret
          secret: {secretName: etcd}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
