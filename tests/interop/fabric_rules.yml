# For `promtool test rules`; fabric_metrics_test.sh runs it.
rule_files:
  - ../../packaging/monitoring/gsad-fabric.rules.yml

tests:
  - name: two watchers raise a lasting finding once, and a reboot raises nothing
    interval: 1m
    input_series:
      - series: gsad_fabric_finding_start_time_seconds{instance="a",severity="error",check="rate",key="k",guid="0x1",port="3",node="leaf1"}
        values: 100x70
      - series: gsad_fabric_finding_start_time_seconds{instance="b",severity="error",check="rate",key="k",guid="0x1",port="3",node="leaf1"}
        values: 101x70
      - series: gsad_fabric_finding_start_time_seconds{instance="a",severity="error",check="state",key="r",guid="0x2",node="leaf2"}
        values: _ _ 100x2 stale
      - series: gsad_fabric_finding_start_time_seconds{instance="a",severity="warning",check="firmware",key="f",guid="0x3",node="h3"}
        values: 100x70
    alert_rule_test:
      - {eval_time: 4m, alertname: FabricError}
      - eval_time: 8m
        alertname: FabricError
        exp_alerts:
          - exp_labels: {severity: critical, check: rate, key: k, guid: "0x1", port: "3", node: leaf1}
            exp_annotations:
              summary: The check "rate" fails at leaf1:3
              description: Run `gsactl fabric` on the watcher for the cause and what to try.
      - {eval_time: 59m, alertname: FabricWarning}
      - eval_time: 61m
        alertname: FabricWarning
        exp_alerts:
          - exp_labels: {severity: warning, check: firmware, key: f, guid: "0x3", node: h3}
            exp_annotations:
              summary: The check "firmware" warns of h3
              description: Run `gsactl fabric` on the watcher for the cause and what to try.

  - name: a link that flaps, and one whose host has rebooted twice
    interval: 1m
    input_series:
      - series: gsad_fabric_port_errors_total{instance="a",guid="0x1",port="3",counter="link_downed"}
        values: 0+1x30
      - series: gsad_fabric_port_errors_total{instance="a",guid="0x1",port="4",counter="link_downed"}
        values: 90x10 92x20
      - series: gsad_fabric_port_errors_total{instance="a",guid="0x1",port="4",counter="symbol_errors"}
        values: 0+9x30
    alert_rule_test:
      - eval_time: 30m
        alertname: FabricLinkFlapping
        exp_alerts:
          - exp_labels: {severity: warning, guid: "0x1", port: "3"}
            exp_annotations:
              summary: Port 3 of 0x1 keeps losing its link
              description: Run `gsactl fabric events 0x1:3` on the watcher.

  - name: watchers that fall behind, never start, or cannot read some ports
    interval: 1m
    input_series:
      - {series: 'gsad_fabric_data_age_seconds{instance="late"}', values: 0+60x40}
      - {series: 'gsad_fabric_interval_seconds{instance="late"}', values: 30x40}
      - {series: 'gsad_fabric_stale_ports{instance="late"}', values: 900x40}
      - {series: 'gsad_fabric_data_age_seconds{instance="slow"}', values: 1100x40}
      - {series: 'gsad_fabric_interval_seconds{instance="slow"}', values: 600x40}
      - {series: 'gsad_fabric_stale_ports{instance="slow"}', values: 0x4 2x40}
      - {series: 'gsad_fabric_rounds_total{instance="blind"}', values: 0x40}
    alert_rule_test:
      - eval_time: 15m
        alertname: FabricDataStale
        exp_alerts:
          - exp_labels: {severity: warning, instance: late}
            exp_annotations:
              summary: The watcher at late does not finish its rounds
              description: Its port may be down, or its budget of MADs too small for the fabric.
          - exp_labels: {severity: warning, instance: blind}
            exp_annotations:
              summary: The watcher at blind does not finish its rounds
              description: Its port may be down, or its budget of MADs too small for the fabric.
      - {eval_time: 32m, alertname: FabricPortsUnread}
      - eval_time: 36m
        alertname: FabricPortsUnread
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The counters of 2 ports cannot be read
              description: Their nodes may lack a LID or a route, or their performance agent may hang.

  - name: one watcher of two is enough
    interval: 1m
    input_series:
      - {series: 'gsad_fabric_rounds_total{instance="a"}', values: 1+1x5 stale}
      - {series: 'gsad_fabric_rounds_total{instance="b"}', values: 1+1x30 stale}
    alert_rule_test:
      - {eval_time: 30m, alertname: FabricUnwatched}
      - eval_time: 45m
        alertname: FabricUnwatched
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No watcher of the fabric can be scraped
              description: Until one is back, no other alert on the fabric can fire.
