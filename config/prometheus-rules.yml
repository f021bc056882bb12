groups:
  - name: crawlgate
    rules:
      - alert: CrawlgateNotRunning
        # Two passes missed on the default schedule. The textfile outlives the daemon, so only its age tells.
        expr: time() - crawlgate_last_attempt_timestamp_seconds > 9 * 3600
        for: 10m
        labels: { severity: critical }
        annotations: { summary: "crawlgate has run no pass for 9 hours" }
      - alert: CrawlgateMetricsMissing
        expr: absent(crawlgate_up)
        for: 1h
        labels: { severity: warning }
        annotations: { summary: "No host reports crawlgate's metrics" }
      - alert: CrawlgateStateFailing
        expr: crawlgate_up == 0
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "crawlgate cannot use its configuration or its state" }
      - alert: CrawlgateUnhealthy
        expr: crawlgate_healthy == 0
        for: 2h
        labels: { severity: warning }
        annotations: { summary: "crawlgate is in ill health; crawlgate status says why" }
      - alert: CrawlgateSourceFailing
        expr: crawlgate_source_failed == 1
        for: 1h
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.source }} cannot be downloaded, or is invalid" }
      - alert: CrawlgateChangeHeld
        expr: crawlgate_change_held == 1
        labels: { severity: warning }
        annotations: { summary: "A change of {{ $labels.source }} waits for approval" }
      - alert: CrawlgateSourceStale
        expr: crawlgate_source_stale == 1
        labels: { severity: warning }
        annotations: { summary: "The creationTime of {{ $labels.source }} has stopped moving" }
      - alert: CrawlgateExporterFailing
        expr: crawlgate_exporter_ok == 0
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "The {{ $labels.exporter }} exporter does not hold its lists" }
      - alert: CrawlgateDrift
        expr: increase(crawlgate_drift_total[1h]) > 0
        labels: { severity: warning }
        annotations: { summary: "Something altered what the {{ $labels.exporter }} exporter wrote" }
      - alert: CrawlgateAlertsUndelivered
        expr: crawlgate_alerts_undelivered > 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "The {{ $labels.channel }} channel takes no alerts" }
