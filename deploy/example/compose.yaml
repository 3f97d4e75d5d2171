# docker compose up --build. Calls go to http://127.0.0.1:8080, and traces show at http://127.0.0.1:6006.
name: effectcheck-example

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  notes:
    <<: *confined
    build: .
    image: effectcheck-example:0.2.1
    volumes: ["data:/data"]
    ports: ["127.0.0.1:8080:8080"] # the proxy's, since the two share a network

  effectcheck:
    <<: *confined
    build: {context: ../.., dockerfile: deploy/Dockerfile}
    image: effectcheck:0.2.1
    command: [proxy]
    # As in a Pod: the tool stays on loopback. This also stops the proxy first.
    network_mode: service:notes
    environment:
      EFFECTCHECK_CONFIG: /etc/effectcheck/effectcheck.yaml
      EFFECTCHECK_LISTEN: 0.0.0.0:8080
      EFFECTCHECK_ALLOW_HOST: notes
      EFFECTCHECK_UPSTREAM: http://127.0.0.1:9000
      EFFECTCHECK_HEALTH: 127.0.0.1:8081
      EFFECTCHECK_RUN: example
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: http://traces:6006/v1/traces
    volumes:
      - ./effectcheck.yaml:/etc/effectcheck/effectcheck.yaml:ro
      - data:/data:ro
      - ledger:/var/lib/effectcheck
    tmpfs: [/tmp]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8081/readyz')"]
      interval: 10s
    stop_grace_period: 35s

  traces:
    image: arizephoenix/phoenix:version-20.26.1
    environment:
      PHOENIX_TELEMETRY_ENABLED: "false"
      PHOENIX_ALLOW_EXTERNAL_RESOURCES: "false"
    ports: ["127.0.0.1:6006:6006"]

volumes:
  data:
  ledger:
