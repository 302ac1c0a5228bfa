# Prometheus rules, for a scrape job called belay whose targets have a namespace label.
# A series of belay_decisions_total begins at 1, which increase() misses; "unless ... offset" finds it.
groups:
  - name: belay-protection
    rules:
      - alert: BelayGuardedDataSent
        expr: |
          count by (namespace, rule, observed) (
            increase(belay_decisions_total{rule=~"canary|card|provider-key|secret|placeholder|other-credential"}[10m]) > 0
            or belay_decisions_total{rule=~"canary|card|provider-key|secret|placeholder|other-credential"} unless belay_decisions_total offset 10m
          )
        labels: {severity: critical}
        annotations:
          summary: 'An agent in {{ $labels.namespace }} tried to send guarded data ({{ $labels.rule }}). If observed is true, it left.'
      - alert: BelayTextsUnjudged
        expr: sum by (namespace) (rate(belay_decisions_total{verdict="unjudged"}[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Texts in {{ $labels.namespace }} keep reaching the model before their verdict.
      - alert: BelayJudgeFailing
        expr: sum by (namespace) (max_over_time(belay_judge_breaker_open[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Sidecars in {{ $labels.namespace }} have stopped asking a failing judge.
      - alert: BelayJudgeQueueFull
        expr: sum by (namespace) (increase(belay_judge_dropped_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: The judge cannot keep up with {{ $labels.namespace }}.
      - alert: BelayPolicyStale
        expr: sum by (namespace) (belay_policy_stale) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The policy file in {{ $labels.namespace }} is bad. Running pods keep the old policy, and new pods will not start.
      - alert: BelayLogRecordsLost
        expr: sum by (namespace) (increase(belay_log_dropped_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Decisions in {{ $labels.namespace }} are missing from the log file. The disk may be full.
      - alert: BelayStdoutRecordsLost
        expr: sum by (namespace) (increase(belay_stdout_dropped_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Decisions in {{ $labels.namespace }} are missing from the container's output, whose reader is stuck.
  - name: belay-friction
    rules:
      - alert: BelayStopsManyCalls
        expr: |
          sum by (namespace) (increase(belay_decisions_total{verdict=~"hold|block", observed="false"}[30m])) >= 10
          and sum by (namespace) (increase(belay_decisions_total{verdict=~"hold|block", observed="false"}[30m]))
            > 0.05 * sum by (namespace) (increase(belay_decisions_total{verdict=~"allow|hold|block"}[30m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of the decisions in {{ $labels.namespace }} stop a call. Run belay report.
      - alert: BelayHoldsMostlyApproved
        expr: |
          sum by (namespace) (increase(belay_hold_seconds_count{verdict=~"approved|granted"}[1d])) >= 20
          and sum by (namespace) (increase(belay_hold_seconds_count{verdict=~"approved|granted"}[1d]))
            > 0.9 * sum by (namespace) (increase(belay_hold_seconds_count{verdict=~"approved|granted|denied"}[1d]))
        labels: {severity: info}
        annotations:
          summary: People approve over 90% of the holds in {{ $labels.namespace }}. Run belay policy suggest.
      - alert: BelayHoldsUnanswered
        expr: sum by (namespace) (increase(belay_hold_seconds_count{verdict="expired"}[1h])) > 0
        labels: {severity: info}
        annotations:
          summary: Holds in {{ $labels.namespace }} expire with no answer.
      - alert: BelaySlow
        expr: histogram_quantile(0.95, sum by (namespace, le) (rate(belay_added_seconds_bucket[10m]))) > 1.6384
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: belay adds over 1.6 s to one exchange in twenty in {{ $labels.namespace }}.
      - alert: BelayStoreDown
        expr: count by (namespace) (belay_store_up == 0)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Sidecars in {{ $labels.namespace }} have lost the shared store, so nobody can approve their holds.
      - alert: BelayDown
        expr: count by (namespace) (up{job="belay"} == 0)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Sidecars in {{ $labels.namespace }} do not answer, so their agents reach nothing.
