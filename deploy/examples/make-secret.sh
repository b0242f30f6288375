#!/bin/sh
# Prints the Secret that the etcd, ZooKeeper or MongoDB example mounts:
#
#   deploy/examples/make-secret.sh --new etcd ~/etcd-keys east west north | kubectl apply -f -
#
# Two authorities, one for members and one for clients, stay in FOLDER with the
# passwords and a client's certificate. Run the script again without --new, and
# with the same folder, to renew the certificates or to add a cluster. The new
# certificate keeps every name of the last one.
set -eu

usage() {
	cat >&2 <<USAGE
usage: [NAMESPACE=default] $0 [--new | --rotate STAGE] WORKLOAD FOLDER HOST...

--new           makes the authorities, for an ensemble that does not exist yet.
--rotate STAGE  replaces the members' authority. The stages are trust, switch
                and finish. After each, run 'kubectl quorum wait WORKLOAD'.

A HOST is the name of a cluster that may ever hold a member; kubectl asks the
Karmada API server for its cluster-id label. If the policy sets its own address,
give DNS names (*.db.example.com) or IPv4 addresses instead.
USAGE
	exit 2
}

fail() {
	echo "$0: $*" >&2
	exit 1
}

check_name() {
	case $1 in
	'' | -* | *[!a-z0-9.*-]*)
		echo "$0: '$1' is no name: use lower-case letters, digits, dots and hyphens" >&2
		exit 2
		;;
	esac
}

action=renew
case ${1-} in
--new) action=new && shift ;;
--rotate)
	case ${2-} in
	trust | switch | finish) action=$2 && shift 2 ;;
	*) usage ;;
	esac
	;;
-*) usage ;;
esac
[ $# -ge 3 ] || usage
workload=$1 folder=$2 namespace=${NAMESPACE:-default}
shift 2
for word in "$workload" "$namespace" "$@"; do
	check_name "$word"
done

# A Secret from another authority would cut each restarted member off from the rest.
if [ "$action" = new ]; then
	[ ! -e "$folder/ca.crt" ] || fail "$folder has an authority already: leave out --new to renew its certificates"
else
	[ -e "$folder/ca.crt" ] || fail "$folder has no ca.crt: name the ensemble's folder, or give --new if the ensemble does not exist yet"
fi

client=$workload-client.$namespace.svc
names=DNS:$workload-client,DNS:$client,DNS:$client.cluster.local,DNS:$client.clusterset.local

cover() {
	case ,$names, in
	*,"$1",*) ;;
	*) names=$names,$1 ;;
	esac
}

# etcd and the agents take up a new certificate at once, so one that left out a member's address would cut that member off.
if [ "$action" != new ] && [ -e "$folder/tls.crt" ]; then
	last=$(openssl x509 -in "$folder/tls.crt" -noout -text | sed -n '/Subject Alternative Name/{n;s/IP Address/IP/g;s/ //g;p;}')
	case ,$last, in
	*,DNS:"$client",*) names=$last ;;
	*) fail "$folder/tls.crt is not the certificate of $workload in the namespace $namespace: name that ensemble's folder, and set NAMESPACE. If two ensembles share this authority, copy the folder and delete tls.crt in the copy" ;;
	esac
fi

# add_cluster NAME covers the cluster's name and its id: members keep the address that they got before a label was set.
add_cluster() {
	found=$(kubectl get clusters.cluster.karmada.io "$1" --ignore-not-found \
		-o 'jsonpath={.metadata.name} {.metadata.labels.quorum-scheduler\.io/cluster-id}') ||
		fail "cannot read the Cluster $1: point kubectl at the Karmada API server, or give *.ID.$workload.$namespace.svc.clusterset.local"
	[ -n "$found" ] || echo "$0: there is no Cluster $1 yet: run this again if it gets a cluster-id label" >&2
	label=${found#* }
	[ "$label" != "$1" ] || label=
	for id in "$1" ${label:+"$label"}; do
		check_name "$id"
		cover "DNS:*.$id.$workload.$namespace.svc.clusterset.local"
	done
}

for host; do
	case $host in
	*.*[!0-9.]*) cover "DNS:$host" ;;
	*.*) cover "IP:$host" ;;
	*) add_cluster "$host" ;;
	esac
done

umask 077
mkdir -p -- "$folder"
cd -- "$folder"

quietly() { "$@" 2>openssl.log || { cat openssl.log >&2 && exit 1; }; }

# request NAME SUBJECT writes NAME.key and NAME.csr.
request() {
	quietly openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -pkeyopt ec_param_enc:named_curve -out "$1.key"
	quietly openssl req -new -key "$1.key" -subj "/CN=$2" -out "$1.csr"
}

# authority NAME PURPOSE writes NAME.key and NAME.crt. ZooKeeper trusts only one authority of each subject, so no two share one.
authority() {
	request "$1" "$2 authority $(openssl rand -hex 8)"
	printf '%s\n' basicConstraints=critical,CA:TRUE keyUsage=critical,keyCertSign >extensions
	quietly openssl x509 -req -in "$1.csr" -signkey "$1.key" -sha256 -days 3650 -extfile extensions -out "$1.crt"
}

# issue NAME SUBJECT AUTHORITY EXTENSION... writes NAME.key and NAME.crt, valid for two years.
issue() {
	name=$1 signer=$3
	request "$name" "$2"
	shift 3
	printf '%s\n' keyUsage=critical,digitalSignature "$@" >extensions
	quietly openssl x509 -req -in "$name.csr" -CA "$signer.crt" -CAkey "$signer.key" -CAcreateserial \
		-sha256 -days 730 -extfile extensions -out "$name.crt"
}

# ca.crt holds every authority that members trust. Its first one signs, with ca.key. A stage can be repeated.
switched() { cmp -s ca.key next-ca.key; }
case $action in
new)
	authority client-ca clients
	authority ca members
	;;
trust)
	! switched || fail "the rotation is past trust: go on with finish"
	if [ ! -e client-ca.crt ]; then
		# One authority has signed for both. It stays on for the clients, so their certificates stay valid.
		cp ca.key client-ca.key
		cp ca.crt client-ca.crt
	fi
	if [ ! -e next-ca.crt ]; then
		cp ca.crt previous-ca.crt
		authority next-ca members
	fi
	cat previous-ca.crt next-ca.crt >ca.crt
	;;
switch)
	[ -e next-ca.crt ] || fail "no rotation is under way: begin with trust"
	cat next-ca.crt previous-ca.crt >ca.crt
	cp next-ca.key ca.key
	;;
finish)
	if [ -e next-ca.crt ]; then
		switched || fail "the members' certificate is still from the old authority: go on with switch"
		cp next-ca.crt ca.crt
		rm next-ca.crt next-ca.key previous-ca.crt
	fi
	;;
esac

keys="ca.crt tls.crt tls.key tls-combined.pem password member-key"
if [ -e client-ca.crt ]; then
	client_signer=client-ca keys="$keys client-ca.crt"
else
	client_signer=ca
	echo "$0: one authority signs for members and clients, so a client can pass for a peer: --rotate mends that" >&2
fi
for secret in password member-key; do
	[ -s $secret ] || openssl rand -hex 24 >$secret
done
issue tls member ca extendedKeyUsage=serverAuth,clientAuth "subjectAltName=$names"
issue client client "$client_signer" extendedKeyUsage=clientAuth
cat tls.key tls.crt >tls-combined.pem
rm -f ./*.csr extensions openssl.log

cat <<SECRET
apiVersion: v1
kind: Secret
metadata:
  name: "$workload"
  namespace: "$namespace"
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
type: kubernetes.io/tls
data:
SECRET
for key in $keys; do
	echo "  $key: $(openssl base64 -A -in "$key")"
done
