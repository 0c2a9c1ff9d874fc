# One ledger for all replicas. List it after `sidecar`, and create the Secret toolmend-redis with the key `password`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [redis.yaml]
patches:
  - path: sidecar.yaml
    target: {kind: Deployment, labelSelector: toolmend=sidecar}
