#!/bin/sh
# Prints the Secret from which a program's pods read their kubeconfig.
# It has only the rights that the program's chart gave with installMode=rbac.
set -eu

usage() {
  printf >&2 '%s\n' "$0: $1" \
    "usage: $0 scheduler SCHEDULER_NAME URL [KUBECTL_FLAG...]" \
    "       $0 estimator CLUSTER URL [KUBECTL_FLAG...]" \
    "URL is the API server's address as the pods reach it: Karmada's for the scheduler, the cluster's for an estimator." \
    "The flags, such as --context, say how kubectl reaches that server from here. The default --namespace is karmada-system."
  exit 2
}

[ $# -ge 3 ] || usage "too few arguments"
case $2 in
'' | *[!a-z0-9-]*) usage "\"$2\" is not a name of small letters, digits and hyphens" ;;
esac
case $1 in
scheduler) token=secret/$2-token secret=$2-config key=karmada.config ;;
estimator) token=secret/quorum-estimator-token secret=$2-kubeconfig key=$2-kubeconfig ;;
*) usage "\"$1\" is neither scheduler nor estimator" ;;
esac
url=$3
case ${url#https://} in
'' | "$url" | *[!]A-Za-z0-9.:/_[-]*) usage "\"$url\" is not an address such as https://HOST:PORT" ;;
esac
shift 3

# A controller fills the token in, a moment after Helm has made its Secret.
kubectl --namespace karmada-system "$@" wait "$token" --for='jsonpath={.data.token}' --timeout=2m >/dev/null
kubectl --namespace karmada-system "$@" get "$token" --output go-template --template "\
apiVersion: v1
kind: Secret
metadata:
  name: $secret
stringData:
  $key: |
    apiVersion: v1
    kind: Config
    current-context: default
    contexts:
      - {name: default, context: {cluster: default, user: default}}
    clusters:
      - name: default
        cluster:
          server: \"$url\"
          {{- with index .data \"ca.crt\"}}
          certificate-authority-data: {{.}}
          {{- end}}
    users:
      - name: default
        user:
          token: {{base64decode .data.token}}
"
