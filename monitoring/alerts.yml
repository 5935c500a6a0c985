# Prometheus alert rules. They assume that the scrape job is called "router".
groups:
  - name: router
    rules:
      - alert: RouterDown
        expr: up{job="router"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
      - alert: RouterWorkerSilent
        expr: router_silent_workers > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "A worker of {{ $labels.instance }} is stuck, or keeps crashing."
      - alert: RouterRefusingEvents
        expr: router_ready == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} keeps senders waiting. /readyz says why."
      - alert: RouterOutputFailing
        expr: router_failing_seconds > 300
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.plugin_id }} has been failing for {{ $value | humanizeDuration }}. /healthz has its error."
      - alert: RouterBufferFilling
        expr: router_buffer_fill_ratio > 0.75 or (router_buffer_fill_ratio > 0.25 and predict_linear(router_buffer_fill_ratio[15m], 3600) > 1)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The buffer of {{ $labels.plugin_id }} is {{ $value | humanizePercentage }} full."
      - alert: RouterDroppingEvents
        # A reason has no series before its first event, which increase() alone would miss.
        expr: increase(router_events_dropped_total[10m]) > 0 or (router_events_dropped_total > 0 unless router_events_dropped_total offset 10m)
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.plugin_id }} drops events: {{ $labels.reason }}."
      - alert: RouterMakingDeadLetters
        expr: increase(router_dead_letters_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "Events fail at {{ $labels.plugin_id }}, and are kept as dead letters."
      - alert: RouterDeadLettersFilling
        expr: router_dead_letter_bytes / router_dead_letter_limit_bytes > 0.5
        labels: { severity: critical }
        annotations:
          summary: "Dead letters fill {{ $value | humanizePercentage }} of their quota. At the quota, their routes push back."
      - alert: RouterTailFallingBehind
        expr: router_tail_unread_bytes > 100e6 and deriv(router_tail_unread_bytes[10m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.plugin_id }} has {{ $value | humanize1024 }}B unread, and files grow faster than it reads."
