#!/bin/sh
# Stands in for the script of ZooKeeper's distribution, which Maven Central does not carry. It runs the jars in ../lib.
set -eu
if [ $# -ne 2 ] || [ "$1" != start-foreground ]; then
  echo "usage: zkServer.sh start-foreground CONFIG" >&2
  exit 2
fi
# The flags are lists of words. Later ones win, in the same order as in the distribution's script.
# shellcheck disable=SC2086
exec java -cp "$(dirname "$0")/../lib/*" \
  -Dorg.slf4j.simpleLogger.showDateTime=true -Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS \
  ${SERVER_JVMFLAGS:-} ${JVMFLAGS:-} org.apache.zookeeper.server.quorum.QuorumPeerMain "$2"
