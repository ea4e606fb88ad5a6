# promtool test rules deploy/alerts_test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="ibid",instance="a"}', values: 1x19 0+0x20 }
      - { series: 'ibid_ready{instance="b"}', values: 1x19 0+0x20 }
      - { series: 'ibid_calls_total{code="OK"}', values: 0+600x40 }
      - { series: 'ibid_calls_total{code="Internal"}', values: 0+0x19 0+60x20 }
      - { series: 'ibid_calls_total{code="DataLoss"}', values: _x30 1x10 }
      - { series: 'ibid_pass_through_total{reason="store_full"}', values: _x20 1+1x20 }
      - { series: 'ibid_call_seconds_bucket{method="TransformToolResult",le="0.512"}', values: 0+60x19 1140x20 }
      - { series: 'ibid_call_seconds_bucket{method="TransformToolResult",le="2.048"}', values: 0+60x40 }
      - { series: 'ibid_call_seconds_bucket{method="TransformToolResult",le="+Inf"}', values: 0+60x40 }
      - { series: 'ibid_tenant_calls_total{tenant="ana",code="ResourceExhausted"}', values: 0+0x19 0+5x20 }
      - { series: ibid_unauthenticated_total, values: 0+0x19 0+60x20 }
    promql_expr_test:
      - { expr: 'count(ALERTS)', eval_time: 18m, exp_samples: [] }
      - { expr: 'count(ALERTS{alertstate="firing"})', eval_time: 38m, exp_samples: [{ labels: "{}", value: 8 }] }
  - interval: 1m
    input_series:
      - { series: 'ibid_build_info{version="v1"}', values: 1x70 }
      - { series: 'ibid_build_info{version="v2"}', values: 1x70 }
    alert_rule_test:
      - { alertname: IbidVersionsDiffer, eval_time: 30m }
      - alertname: IbidVersionsDiffer
        eval_time: 65m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Instances have run different versions for an hour. }
