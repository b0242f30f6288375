# docs/chart.md explains these keys.
title: ZooKeeper
example: zk
image: zookeeper:3.9.6
args: [zkServer.sh, start-foreground, /data/current/zoo.cfg]
env:
  - name: SERVER_JVMFLAGS
    value: -Xmx512m -Dsun.net.inetaddr.ttl=1 -Dsun.net.inetaddr.negative.ttl=1
    why: Java would keep a peer's old address for 30 seconds after DNS has the new one.
  - {name: JMXDISABLE, value: "true"}
user: 1000
volume: /data
# The first is for clients.
ports:
  - {name: client, port: 2181}
  - {name: peer, port: 2888}
  - {name: election, port: 3888}
metricsPort: 7000
resources:
  requests: {cpu: 250m, memory: 1Gi}
secretKeys: [ca.crt, tls.crt, tls.key, tls-combined.pem, password]
settings:
  file: zoo.cfg
  format: properties
  # The names that the agent refuses.
  managed:
    - ^(dataLogDir|clientPort|peerType|oraclePath|(server|group|weight)\.)
    - ^(dataDir|dynamicConfigFile|reconfigEnabled|standaloneEnabled|db\.autocreate|quorumListenOnAllIPs)$
    - ^(DigestAuthenticationProvider\.superDigest|secureClientPort(Address)?|serverCnxnFactory|sslQuorum)$
    - ^ssl\.(quorum\.hostnameVerification|(quorum\.)?(key|trust)Store\.(location|type))$
  managedWithMetrics: ^metricsProvider\.(className|httpHost|httpPort)$
  defaults:
    - {name: tickTime, value: "2000"}
    - {name: initLimit, value: "30"}
    - {name: syncLimit, value: "5"}
    - {name: autopurge.purgeInterval, value: "1"}
    - {name: autopurge.snapRetainCount, value: "3"}
    - name: fastleader.maxNotificationInterval
      value: "2000"
      why: The default lets a server that has long had no quorum wait a minute before it looks again.
