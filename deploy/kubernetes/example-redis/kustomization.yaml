# The example, with three replicas that share a ledger. First:
#   kubectl create secret generic toolmend-redis --from-literal=password="$(openssl rand -hex 24)"
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../example]
components: [../redis-ledger]
replicas:
  - {name: agent, count: 3}
