# crawlgate's configuration. Every key is described in /usr/share/doc/crawlgate/docs/configuration.md.
# After a change: sudo systemctl reload crawlgate && sudo crawlgate doctor
#
# Auditors read this file, so put each secret in a file of its own under /etc/crawlgate/secrets.

stateDir: /var/lib/crawlgate

exporters:
  - type: json
  # Your ruleset includes the file in this folder. It lies outside the state, so that losing one keeps the other.
  - type: nftables
    table: inet filter
    apply: true
    dir: /etc/crawlgate/nftables
  # For iptables, use this one instead:
  # - type: ipset
  #   apply: true
# Alerts always go to the journal. Add a channel, so that somebody sees them.
alerts:
  # - { type: email, host: mail.example.org, from: crawlgate@example.org, to: noc@example.org }
  # - { type: webhook, urlFile: secrets/webhook }
# proxy:
#   url: http://proxy.example.org:3128
#   username: crawlgate
#   passwordFile: secrets/proxy

# Writes /var/lib/crawlgate/out/metrics/crawlgate.prom.
metrics: {}
