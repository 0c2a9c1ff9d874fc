apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [agent.yaml]
components: [../sidecar, ../monitoring]

images:
  - {name: toolmend, newName: registry.example.com/toolmend}

configMapGenerator:
  # Its name stays the same, so running pods pick up an edit.
  - name: toolmend-rules
    files: [rules.yaml]
    options: {disableNameSuffixHash: true}
  # Its name gets a hash, so an edit rolls the pods.
  - name: toolmend-settings
    literals: [TOOLMEND_HOLDOUT=0.1]
