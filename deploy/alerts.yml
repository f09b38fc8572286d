# Prometheus rules. They expect one scrape job, "orderflow", for all processes;
# with several environments, give the targets an env label.
groups:
  - name: orderflow
    rules:
      # Orderflow decides what is wrong, so that these agree with orderctl status.
      - alert: OrderflowAlert
        expr: max by (env, name, service) (orderflow_alert_open) == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.name }}{{ with $labels.service }} in {{ . }}{{ end }}"
          description: "orderctl status has the cause and the remedy; see docs/runbook.md#{{ $labels.name }}"

      # The rest is what Orderflow cannot see itself.
      - alert: OrderflowProcessDown
        expr: up{job="orderflow"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      - alert: OrderflowProcessNotReady
        expr: orderflow_ready == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is not ready; its /readyz says what it waits for"

      - alert: OrderflowStatusUnknown
        expr: max by (env) (up{job="orderflow"}) unless on (env) (orderflow_status_up == 1)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No producer can read the deployment's state, so other alerts are silent. Check Redis and the producers.

      - alert: OrderflowNotScraped
        expr: absent(up{job="orderflow"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The job orderflow has no targets.
