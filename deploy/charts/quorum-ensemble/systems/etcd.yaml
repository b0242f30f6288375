# docs/chart.md explains these keys.
title: etcd
example: etcd
image: gcr.io/etcd-development/etcd:v3.6.17
args: [/usr/local/bin/etcd, --config-file=/var/lib/etcd/current/etcd.yaml]
user: 65532
readOnlyRoot: true
volume: /var/lib/etcd
# The first is for clients.
ports:
  - {name: client, port: 2379}
  - {name: peer, port: 2380}
metricsPort: 2381
resources:
  requests: {cpu: 250m, memory: 512Mi}
secretKeys: [ca.crt, tls.crt, tls.key]
settings:
  file: etcd.yaml
  format: yaml
  # The names that the agent refuses.
  managed:
    - (?i)^(name|data-dir|wal-dir|force-new-cluster|strict-reconfig-check|(client|peer)-transport-security)$
    - (?i)^(listen-(client|peer)-urls|advertise-client-urls|initial-advertise-peer-urls)$
    - (?i)^(initial-cluster(-state|-token)?|discovery(-srv|-config)?)$
  managedWithMetrics: (?i)^listen-metrics-urls$
  defaults:
    - {name: heartbeat-interval, value: "200", why: "In milliseconds, for round trips of up to about 200 between regions."}
    - {name: election-timeout, value: "2000"}
    - {name: auto-compaction-mode, value: periodic}
    - {name: auto-compaction-retention, value: 1h}
