# docs/chart.md explains these keys.
title: MongoDB
example: mongo
image: mongo:8.3.7
args: [mongod, --config=/var/lib/mongodb/current/mongod.conf]
user: 999
readOnlyRoot: true
volume: /var/lib/mongodb
maxReplicas: 7
ports:
  - {name: client, port: 27017}
resources:
  requests: {cpu: 250m, memory: 1Gi}
secretKeys: [ca.crt, tls.crt, tls.key, tls-combined.pem, password, member-key]
connectionString: mongodb://%s/?replicaSet=quorum&tls=true
settings:
  file: mongod.conf
  format: yaml
  dottedNames: true
  # The names that the agent refuses, and the sections around them.
  managed:
    - ^(net|net\.tls|processManagement|replication|security|storage)$
    - ^(net\.(bindIp|bindIpAll|port|ssl|unixDomainSocket|tls\.(mode|certificateKeyFile|CAFile|clusterCAFile))|processManagement\.fork)(\.|$)
    - ^(replication\.replSet(Name)?|security\.(authorization|clusterAuthMode|keyFile|transitionToAuth)|sharding|storage\.(dbPath|engine))(\.|$)
  defaults:
    - name: storage.wiredTiger.engineConfig.cacheSizeGB
      value: "0.5"
      # With both, mongod crashes as it starts.
      unless: storage.wiredTiger.engineConfig.cacheSizePct
      why: Without a memory limit, the default is half of the node's memory.
    - name: setParameter.shutdownTimeoutMillisForSignaledShutdown
      value: "3000"
      why: The default leaves too little of the agent's 20 seconds for closing the files.
