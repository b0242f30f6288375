# Joins the cgroups that come before `--`, and runs the rest as process 1 of new namespaces, with those cgroups as their roots.
while [ "$1" != -- ]; do
  echo $$ >"$1/cgroup.procs"
  shift
done
shift
exec unshare --cgroup --mount --pid --uts --ipc --fork --kill-child --mount-proc sh -euc '
  hierarchies=$(findmnt -rn -t cgroup,cgroup2 -o TARGET,FSTYPE,FS-OPTIONS)
  echo "$hierarchies" | while read -r folder type options; do
    umount -n "$folder"
    mount -n -t "$type" -o "$options" cgroup "$folder"
  done
  exec "$@"' enter "$@"
