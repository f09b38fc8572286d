rule_files: [alerts.yml]

tests:
  - name: two producers that report one problem raise one alert
    interval: 1m
    input_series:
      - {series: 'up{job="orderflow",instance="a"}', values: 1x10}
      - {series: 'orderflow_status_up{instance="a"}', values: 1x10}
      - {series: 'orderflow_alert_open{instance="a",name="orders-parked",service="warehouse"}', values: 1x10}
      - {series: 'orderflow_alert_open{instance="b",name="orders-parked",service="warehouse"}', values: 1x10}
    promql_expr_test:
      - expr: ALERTS
        eval_time: 10m
        exp_samples:
          - {labels: 'ALERTS{alertname="OrderflowAlert",alertstate="firing",name="orders-parked",service="warehouse",severity="warning"}', value: 1}

  - name: the only producer is down, a consumer is not ready, and another only briefly
    interval: 1m
    input_series:
      - {series: 'up{job="orderflow",instance="a"}', values: 0x10}
      - {series: 'orderflow_ready{instance="b"}', values: 0x10}
      - {series: 'orderflow_ready{instance="c"}', values: 1x7 0x2}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="OrderflowProcessDown",instance="a"}', value: 1}
          - {labels: '{alertname="OrderflowProcessNotReady",instance="b"}', value: 1}
          - {labels: '{alertname="OrderflowStatusUnknown"}', value: 1}

  - name: nothing is scraped
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="OrderflowNotScraped"}', value: 1}
