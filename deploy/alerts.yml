# Prometheus rules. They expect the scrape job to be named "ibid".
groups:
  - name: ibid
    rules:
      - alert: IbidDown
        expr: up{job="ibid"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer, or refuses the scrape's token."
      - alert: IbidNotReady
        expr: ibid_ready == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot use its store. Its log says why."
      # A primary that lacks replicas shows only here, since its instances stay ready.
      - alert: IbidCallsFail
        expr: >
          sum(rate(ibid_calls_total{code=~"Internal|Unavailable|DeadlineExceeded|Aborted|Unknown"}[5m]))
          / sum(rate(ibid_calls_total[5m])) > 0.02
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls fail."
      # In the next two, a series that has just appeared has no increase yet.
      - alert: IbidTextIsDamaged
        expr: >
          increase(ibid_calls_total{code="DataLoss"}[15m]) > 0
          or (ibid_calls_total{code="DataLoss"} unless ibid_calls_total{code="DataLoss"} offset 15m)
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} found stored text missing or damaged."
      - alert: IbidStoreIsFull
        expr: >
          increase(ibid_pass_through_total{reason="store_full"}[15m]) > 0
          or (ibid_pass_through_total{reason="store_full"}
          unless ibid_pass_through_total{reason="store_full"} offset 15m)
        labels: { severity: warning }
        annotations:
          summary: The store or a tenant is at its cap, so results pass through.
      - alert: IbidIsSlow
        expr: >
          histogram_quantile(0.99, sum by (le) (rate(ibid_call_seconds_bucket{method=~"Transform.*"}[5m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One call in a hundred takes over a second, and plugins give up after two.
      - alert: IbidTenantIsLimited
        expr: sum by (tenant) (rate(ibid_tenant_calls_total{code="ResourceExhausted"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.tenant }} is over a limit on rate or size."
      - alert: IbidTokensAreRefused
        expr: sum(rate(ibid_unauthenticated_total[5m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Calls come with a token that is wrong, revoked, or in a config entry with a mistake.
      - alert: IbidVersionsDiffer
        expr: count(count by (version) (ibid_build_info)) > 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: Instances have run different versions for an hour.
