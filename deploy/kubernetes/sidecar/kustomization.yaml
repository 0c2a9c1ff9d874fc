# Adds toolmend to each Deployment that is labelled `toolmend: sidecar`. Needs Kubernetes 1.29 or later.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: sidecar.yaml
    target: {kind: Deployment, labelSelector: toolmend=sidecar}
