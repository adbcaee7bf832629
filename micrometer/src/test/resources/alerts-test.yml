# For promtool test rules. In each case one series fires once it has lasted, and its neighbour never does.
rule_files:
  - ../../../../docs/prometheus/alerts.yml

tests:
  - name: 2% of waits are long, and on b only 0.5%
    interval: 1m
    input_series:
      - series: 'treadle_scheduling_delay_seconds_bucket{instance="a", le="0.1"}'
        values: 0+980x30
      - series: 'treadle_scheduling_delay_seconds_bucket{instance="a", le="0.2"}'
        values: 0+1000x30
      - series: 'treadle_scheduling_delay_seconds_bucket{instance="a", le="+Inf"}'
        values: 0+1000x30
      - series: 'treadle_scheduling_delay_seconds_bucket{instance="b", le="0.1"}'
        values: 0+995x30
      - series: 'treadle_scheduling_delay_seconds_bucket{instance="b", le="0.2"}'
        values: 0+1000x30
      - series: 'treadle_scheduling_delay_seconds_bucket{instance="b", le="+Inf"}'
        values: 0+1000x30
    alert_rule_test:
      - eval_time: 9m
        alertname: TreadleSchedulingDelayHigh
      - eval_time: 20m
        alertname: TreadleSchedulingDelayHigh
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: On a, 1% of waits for a P take over 150ms
              description: Run treadle doctor. The service needs more cores, or something computes too much.

  - name: one group waits long
    interval: 1m
    input_series:
      - series: 'treadle_group_scheduling_delay_seconds_bucket{instance="a", group="/primes", le="0.5"}'
        values: 0+980x30
      - series: 'treadle_group_scheduling_delay_seconds_bucket{instance="a", group="/primes", le="1.0"}'
        values: 0+1000x30
      - series: 'treadle_group_scheduling_delay_seconds_bucket{instance="a", group="/primes", le="+Inf"}'
        values: 0+1000x30
      - series: 'treadle_group_scheduling_delay_seconds_bucket{instance="a", group="/hello", le="0.5"}'
        values: 0+995x30
      - series: 'treadle_group_scheduling_delay_seconds_bucket{instance="a", group="/hello", le="1.0"}'
        values: 0+1000x30
      - series: 'treadle_group_scheduling_delay_seconds_bucket{instance="a", group="/hello", le="+Inf"}'
        values: 0+1000x30
    alert_rule_test:
      - eval_time: 9m
        alertname: TreadleGroupSchedulingDelayHigh
      - eval_time: 20m
        alertname: TreadleGroupSchedulingDelayHigh
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, group: /primes}
            exp_annotations:
              summary: On a, 1% of the waits of /primes take over 750ms
              description: Raise the group's weight, or shed its work.

  - name: one group stays overloaded, and one has a burst
    interval: 1m
    input_series:
      - series: 'treadle_group_overloaded{instance="a", group="/primes"}'
        values: 1x30
      - series: 'treadle_group_overloaded{instance="a", group="/hello"}'
        values: 0x15 1 1 0x15
    alert_rule_test:
      - eval_time: 9m
        alertname: TreadleGroupOverloaded
      - eval_time: 20m
        alertname: TreadleGroupOverloaded
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, group: /primes}
            exp_annotations:
              summary: On a, /primes is overloaded 100% of the time
              description: Its work arrives faster than its share of the CPU can do it. Add capacity, or raise its weight.

  - name: work is held for memory, and for another reason
    interval: 1m
    input_series:
      - series: 'treadle_delayed{instance="a", reason="held_for_memory"}'
        values: 7x30
      - series: 'treadle_delayed{instance="b", reason="held"}'
        values: 7x30
    alert_rule_test:
      - eval_time: 4m
        alertname: TreadleHeldForMemory
      - eval_time: 20m
        alertname: TreadleHeldForMemory
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, reason: held_for_memory}
            exp_annotations:
              summary: On a, 7 goroutines are held because the heap is short
              description: Short requests wait behind long ones that hold much of the heap. Give the JVM more.

  - name: many are blocked, and many only wait
    interval: 1m
    input_series:
      - series: 'treadle_goroutines{instance="a", state="blocked"}'
        values: 600x30
      - series: 'treadle_goroutines{instance="b", state="waiting"}'
        values: 600x30
    alert_rule_test:
      - eval_time: 4m
        alertname: TreadleManyBlockedThreads
      - eval_time: 20m
        alertname: TreadleManyBlockedThreads
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, state: blocked}
            exp_annotations:
              summary: On a, 600 goroutines each hold a thread in a blocking call
              description: Run treadle doctor, which names the call.

  - name: one JVM has no scheduler
    interval: 1m
    input_series:
      - series: 'treadle_processors{instance="a"}'
        values: 0x30
      - series: 'treadle_processors{instance="b"}'
        values: 2x30
    alert_rule_test:
      - eval_time: 14m
        alertname: TreadleNotRunning
      - eval_time: 20m
        alertname: TreadleNotRunning
        exp_alerts:
          - exp_labels: {severity: info, instance: a}
            exp_annotations:
              summary: a has Treadle's meters, but no scheduler
              description: The JVM lacks -javaagent:treadle.jar, or has started no virtual thread.
