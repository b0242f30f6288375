# Waits until descriptor 3 ends, and then removes the cgroups in its arguments, whose names must begin with the first.
# rmdir takes neither files nor a cgroup that has a process.
prefix=$1
shift
read -r _ <&3
for cgroup; do
  case ${cgroup##*/} in
  "$prefix"?*) ;;
  *) echo "$cgroup is no sandbox's cgroup" >&2 && exit 1 ;;
  esac
  tries=0
  while [ -d "$cgroup" ] && ! find "$cgroup" -xdev -depth -type d -exec rmdir {} + 2>/dev/null; do
    [ $((tries += 1)) -lt 600 ] || { echo "$cgroup still has processes" >&2 && exit 1; }
    sleep 0.1
  done
done
