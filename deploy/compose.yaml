name: lore

services:
  lore:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file: ../.env
    environment: # these win over .env, whose paths are the host's
      LORE_DATA_DIR: /data
      LORE_CACHE_DIR: /models/export
      LORE_HEALTH_HOST: 127.0.0.1
      LORE_HEALTH_PORT: "8080"
    volumes:
      - data:/data
      - models:/models
      - backups:/backups
    init: true
    restart: unless-stopped # serve.sh adds the delay
    stop_grace_period: 90s # answers in flight get 60 s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
  models:
  backups:
