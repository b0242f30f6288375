# Process 1 of a sandbox. It runs its arguments until they end, or until descriptor 3 does.
for folder in /run /var/lib /var/tmp; do
  mount -n -t tmpfs -o mode=755 tmpfs $folder
done

# Under systemd-resolved this is a link into /run.
resolver=$(readlink -m /etc/resolv.conf)
case $resolver in
/run/*) mkdir -p "${resolver%/*}" && touch "$resolver" ;;
esac
touch /run/sandbox-resolv.conf
mount -n --bind /run/sandbox-resolv.conf "$resolver"

ip link set lo up
SANDBOX_NETWORK_NAMESPACE=$(readlink /proc/self/ns/net) "$@" 3<&- &
program=$!
{ read -r _ <&3 || kill -s KILL $program; } &
wait $program
