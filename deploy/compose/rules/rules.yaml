# Your rules. Every YAML file in this folder is loaded, and loaded again when it changes.
rules: []
