#!/usr/bin/env bash
# Installs the Debian packages that the real fleet needs and this machine lacks.
set -euo pipefail
if ((EUID != 0)); then
  echo "$0: the real fleet needs root" >&2
  exit 1
fi

missing=()
need() { PATH=$PATH:/usr/sbin command -v "$1" >/dev/null || missing+=("$2"); }
need containerd containerd
need runc runc
need /usr/lib/cni/ptp containernetworking-plugins
need buildah buildah
need busybox busybox-static
need nft nftables
need iptables iptables
need ip iproute2
need unshare util-linux
need openssl openssl
need update-ca-certificates ca-certificates
need java default-jre-headless
need mvn maven

if ((${#missing[@]})); then
  export DEBIAN_FRONTEND=noninteractive
  apt-get -qq update
  apt-get -qq install --yes --no-install-recommends "${missing[@]}"
fi
