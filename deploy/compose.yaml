name: lore

# Included, so that its paths and variables come from the repository's root, where .env is. Needs Compose 2.20.
include:
  - path: compose.service.yaml
    project_directory: ..
