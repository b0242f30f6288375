# Process 1 of a node. Its working directory holds the node's settings.
name=$1 state=$2 volumes=$3 logs=$4 kubelet=$5 proxy=$6
hostname "$name"
mount -n --bind "$logs" /var/log
mkdir -p "$state/volumes"
mount -n --bind "$volumes" "$state/volumes"
mount -n --rbind "$state" /var/lib
mount -n -t tmpfs -o mode=755 tmpfs /run

# The kubelet sets these, and they are the whole machine's. It gets plain files in their place.
for setting in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
  cat /proc/sys/$setting >"/run/${setting##*/}"
  mount -n --bind "/run/${setting##*/}" /proc/sys/$setting
done
# Unsharing made every mount private, so this shares nothing with the outside.
mount -n --make-rshared /

keep_running() {
  while :; do
    "$@" >>"/var/log/${1##*/}.log" 2>&1 || echo "$1 ended with status $?"
    sleep 1
  done
}
keep_running containerd --config containerd.toml &
until [ -S /run/containerd/containerd.sock ]; do sleep 0.2; done
keep_running "$kubelet" --config kubelet.yaml --kubeconfig kubelet.kubeconfig &
keep_running "$proxy" --config kube-proxy.yaml &
wait
