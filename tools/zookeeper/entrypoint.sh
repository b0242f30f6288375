#!/bin/sh
# Stands in for the entrypoint of the stock zookeeper image, and follows its rules for the variables that the examples set.
set -eu
config=$ZOO_CONF_DIR/zoo.cfg
# Each word of a list becomes a line. A new container has no zoo.cfg, so every restart reads ZOO_SERVERS anew.
# shellcheck disable=SC2086
[ -f "$config" ] || printf '%s\n' "dataDir=$ZOO_DATA_DIR" "dataLogDir=$ZOO_DATA_LOG_DIR" tickTime=2000 initLimit=5 syncLimit=2 \
  autopurge.snapRetainCount=3 "autopurge.purgeInterval=$ZOO_AUTOPURGE_PURGEINTERVAL" maxClientCnxns=60 \
  "standaloneEnabled=$ZOO_STANDALONE_ENABLED" "admin.enableServer=$ZOO_ADMINSERVER_ENABLED" \
  $ZOO_SERVERS "4lw.commands.whitelist=$ZOO_4LW_COMMANDS_WHITELIST" $ZOO_CFG_EXTRA >"$config"
# The number is on the volume, and is written once.
[ -f "$ZOO_DATA_DIR/myid" ] || echo "${ZOO_MY_ID:-1}" >"$ZOO_DATA_DIR/myid"
exec "$@"
