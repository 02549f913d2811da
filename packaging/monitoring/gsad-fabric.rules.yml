# Alerts on /metrics/fabric. They leave out `instance`, so two watchers of one fabric raise each once.
# A site with several fabrics gives each a label `fabric` in its scrape configuration.
groups:
  - name: gsad-fabric
    rules:
      - alert: FabricError
        expr: max by (fabric, key, check, guid, port, node) (gsad_fabric_finding_start_time_seconds{severity="error"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: 'The check "{{ $labels.check }}" fails at {{ $labels.node }}{{ if $labels.port }}:{{ $labels.port }}{{ end }}'
          description: Run `gsactl fabric` on the watcher for the cause and what to try.

      - alert: FabricWarning
        expr: max by (fabric, key, check, guid, port, node) (gsad_fabric_finding_start_time_seconds{severity="warning"})
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: 'The check "{{ $labels.check }}" warns of {{ $labels.node }}{{ if $labels.port }}:{{ $labels.port }}{{ end }}'
          description: Run `gsactl fabric` on the watcher for the cause and what to try.

      # A finding that comes and goes never lasts long enough for the alerts above.
      - alert: FabricLinkFlapping
        expr: |
          max by (fabric, guid, port) (increase(gsad_fabric_port_errors_total{counter="link_downed"}[1h])) > 5
        labels:
          severity: warning
        annotations:
          summary: 'Port {{ $labels.port }} of {{ $labels.guid }} keeps losing its link'
          description: 'Run `gsactl fabric events {{ $labels.guid }}:{{ $labels.port }}` on the watcher.'

      - alert: FabricDataStale
        expr: gsad_fabric_data_age_seconds > 3 * gsad_fabric_interval_seconds + 60 or gsad_fabric_rounds_total == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: 'The watcher at {{ $labels.instance }} does not finish its rounds'
          description: Its port may be down, or its budget of MADs too small for the fabric.

      - alert: FabricPortsUnread
        expr: min by (fabric) (gsad_fabric_stale_ports) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: 'The counters of {{ $value }} ports cannot be read'
          description: Their nodes may lack a LID or a route, or their performance agent may hang.

      - alert: FabricUnwatched
        expr: |
          count by (fabric) (last_over_time(gsad_fabric_rounds_total[1d]))
          unless count by (fabric) (gsad_fabric_rounds_total)
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: No watcher of the fabric can be scraped
          description: Until one is back, no other alert on the fabric can fire.
