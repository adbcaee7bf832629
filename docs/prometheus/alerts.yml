# Prometheus alert rules for the meters of treadle-micrometer. Add this file to rule_files, and fit the limits to your service.
groups:
  - name: treadle
    rules:
      - alert: TreadleSchedulingDelayHigh
        expr: histogram_quantile(0.99, rate(treadle_scheduling_delay_seconds_bucket[5m])) > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "On {{ $labels.instance }}, 1% of waits for a P take over {{ $value | humanizeDuration }}"
          description: Run treadle doctor. The service needs more cores, or something computes too much.

      - alert: TreadleGroupSchedulingDelayHigh
        expr: histogram_quantile(0.99, rate(treadle_group_scheduling_delay_seconds_bucket[5m])) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "On {{ $labels.instance }}, 1% of the waits of {{ $labels.group }} take over {{ $value | humanizeDuration }}"
          description: Raise the group's weight, or shed its work.

      # Shedding turns the signal on and off, so this takes its mean.
      - alert: TreadleGroupOverloaded
        expr: avg_over_time(treadle_group_overloaded[5m]) > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "On {{ $labels.instance }}, {{ $labels.group }} is overloaded {{ $value | humanizePercentage }} of the time"
          description: Its work arrives faster than its share of the CPU can do it. Add capacity, or raise its weight.

      - alert: TreadleHeldForMemory
        expr: treadle_delayed{reason="held_for_memory"} > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "On {{ $labels.instance }}, {{ $value }} goroutines are held because the heap is short"
          description: Short requests wait behind long ones that hold much of the heap. Give the JVM more.

      - alert: TreadleManyBlockedThreads
        expr: treadle_goroutines{state="blocked"} > 500
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "On {{ $labels.instance }}, {{ $value }} goroutines each hold a thread in a blocking call"
          description: Run treadle doctor, which names the call.

      - alert: TreadleNotRunning
        expr: treadle_processors == 0
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.instance }} has Treadle's meters, but no scheduler"
          description: The JVM lacks -javaagent:treadle.jar, or has started no virtual thread.
