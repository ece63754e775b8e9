# Lore's container and volumes. Start it through compose.yaml.
services:
  lore:
    build:
      context: .
      dockerfile: deploy/Dockerfile
    env_file: .env
    environment: # these win over .env, whose paths are the host's
      LORE_DATA_DIR: /data
      LORE_CACHE_DIR: /models/export
      LORE_INSTRUCTIONS_FILE: ${LORE_INSTRUCTIONS_FILE:+/instructions.txt}
      LORE_LIBRARY: ${LORE_LIBRARY:+/library}
      LORE_HEALTH_HOST: 127.0.0.1
      LORE_HEALTH_PORT: "8080"
    volumes:
      - data:/data
      - models:/models
      - backups:/backups
      - type: bind
        source: ${LORE_INSTRUCTIONS_FILE:-/dev/null} # user 10001 must be able to read it
        target: /instructions.txt
        read_only: true
        bind:
          create_host_path: false # a mistyped path is an error, not a new folder
      - type: bind
        source: ${LORE_LIBRARY:-/dev/null} # likewise
        target: /library
        read_only: true
        bind:
          create_host_path: false
    init: true
    restart: unless-stopped # serve.sh adds the delay
    stop_grace_period: 90s # answers in flight get 60 s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
  models:
  backups:
