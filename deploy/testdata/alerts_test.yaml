# Each alert must fire in the namespace "bad", and not in its twin.
rule_files: [../chart/files/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'belay_decisions_total{namespace="bad",rule="canary",observed="false",verdict="block"}', values: _x20 1x9}
      - {series: 'belay_decisions_total{namespace="twin",rule="canary",observed="false",verdict="block"}', values: 1x30}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="BelayGuardedDataSent", alertstate="firing"})
        eval_time: 25m
        exp_samples: [{labels: '{namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'belay_decisions_total{namespace="bad",verdict="unjudged"}', values: 0+1x30}
      - {series: 'belay_decisions_total{namespace="twin",verdict="unjudged"}', values: 0 1x29}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="BelayTextsUnjudged", alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'belay_judge_breaker_open{namespace="bad"}', values: 0x9 1x20}
      - {series: 'belay_judge_breaker_open{namespace="twin"}', values: 0x24 1 0x5}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="BelayJudgeFailing", alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'belay_judge_dropped_total{namespace="bad"}', values: 0x25 3x4}
      - {series: 'belay_judge_dropped_total{namespace="twin"}', values: 3x30}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="BelayJudgeQueueFull", alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'belay_policy_stale{namespace="bad"}', values: 0x20 1x9}
      - {series: 'belay_policy_stale{namespace="twin"}', values: 0x28 1 1}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="BelayPolicyStale", alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'belay_log_dropped_total{namespace="bad"}', values: 0x25 1x4}
      - {series: 'belay_log_dropped_total{namespace="twin"}', values: 1x30}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="BelayLogRecordsLost", alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'belay_stdout_dropped_total{namespace="bad"}', values: 0x25 1x4}
      - {series: 'belay_stdout_dropped_total{namespace="twin"}', values: 1x30}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="BelayStdoutRecordsLost", alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'belay_decisions_total{namespace="bad",verdict="hold",observed="false"}', values: 0+1x30}
      - {series: 'belay_decisions_total{namespace="twin",verdict="hold",observed="false"}', values: 0+1x30}
      - {series: 'belay_decisions_total{namespace="bad",verdict="allow",observed="false"}', values: 0+10x30}
      - {series: 'belay_decisions_total{namespace="twin",verdict="allow",observed="false"}', values: 0+100x30}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="BelayStopsManyCalls", alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'belay_hold_seconds_count{namespace="bad",verdict="approved"}', values: 0+1x30}
      - {series: 'belay_hold_seconds_count{namespace="twin",verdict="approved"}', values: 0+1x30}
      - {series: 'belay_hold_seconds_count{namespace="bad",verdict="denied"}', values: 0x30}
      - {series: 'belay_hold_seconds_count{namespace="twin",verdict="denied"}', values: 0+1x30}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="BelayHoldsMostlyApproved", alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'belay_hold_seconds_count{namespace="bad",verdict="expired"}', values: 0x25 1x4}
      - {series: 'belay_hold_seconds_count{namespace="twin",verdict="expired"}', values: 0x30}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="BelayHoldsUnanswered", alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'belay_added_seconds_bucket{namespace="bad",le="1.6384"}', values: 0+90x30}
      - {series: 'belay_added_seconds_bucket{namespace="twin",le="1.6384"}', values: 0+99x30}
      - {series: 'belay_added_seconds_bucket{namespace="bad",le="6.5536"}', values: 0+100x30}
      - {series: 'belay_added_seconds_bucket{namespace="twin",le="6.5536"}', values: 0+100x30}
      - {series: 'belay_added_seconds_bucket{namespace="bad",le="+Inf"}', values: 0+100x30}
      - {series: 'belay_added_seconds_bucket{namespace="twin",le="+Inf"}', values: 0+100x30}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="BelaySlow", alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'belay_store_up{namespace="bad"}', values: 1x25 0x4}
      - {series: 'belay_store_up{namespace="twin"}', values: 1x29 0}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="BelayStoreDown", alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'up{namespace="bad",job="belay"}', values: 1x20 0x9}
      - {series: 'up{namespace="twin",job="belay"}', values: 1x29 0}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="BelayDown", alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{namespace="bad"}', value: 1}]
