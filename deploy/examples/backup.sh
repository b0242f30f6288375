#!/bin/sh
# Saves a backup of an ensemble in a folder, and keeps the newest ones. It is meant for cron: see docs/data.md.
set -eu

usage() {
  echo "usage: backup.sh WORKLOAD FOLDER COUNT [FLAG...]: keeps the newest COUNT backups, and passes the flags to kubectl quorum" >&2
  exit 2
}
[ $# -ge 3 ] || usage
workload=$1 folder=$2 count=$3
shift 3
case $count in '' | 0* | *[!0-9]*) usage ;; esac
name=${workload##*/}
new=$folder/$name-$(date -u +%Y%m%dT%H%M%SZ).tar.gz

kubectl quorum backup "$workload" "$new" "$@"
# A dry run succeeds, and saves nothing.
[ -e "$new" ] || exit 0

# Only a backup that succeeded gets here, so failures never use up the old ones. The names sort by time.
set -- "$folder/$name"-[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]T[0-9][0-9][0-9][0-9][0-9][0-9]Z.tar.gz
excess=$(($# - count))
for file; do
  # Under a clock that was set back, the new one does not come last.
  if [ "$excess" -gt 0 ] && [ "$file" != "$new" ]; then
    rm -- "$file"
    excess=$((excess - 1))
  fi
done
