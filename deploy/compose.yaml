# One service on a bbolt file. docs/fleet.md says what goes into ./config, and when to add Valkey:
#
#   docker compose up --build -d
#   IBID_STORE=redis://valkey:6379 docker compose --profile valkey up --build -d
name: ibid

services:
  ibid:
    image: ibid
    build:
      context: ..
      dockerfile: deploy/Containerfile
    environment:
      IBID_STORE: ${IBID_STORE:-}
      TZ: ${TZ:-UTC}
    ports: ["7443:7443"]
    volumes:
      # The folder and not the file, since an editor that saves makes a new file.
      - ./config:/etc/ibid:ro
      - state:/var/lib/ibid
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    # It drains for 5 seconds, and gives calls 5 more.
    stop_grace_period: 15s

  # It has no password, so it publishes no port.
  valkey:
    image: valkey/valkey:9.1
    profiles: [valkey]
    command: [valkey-server, --maxmemory-policy, noeviction, --appendonly, "yes", --appendfsync, always]
    volumes: ["valkey:/data"]
    restart: unless-stopped

volumes:
  state:
  valkey:
