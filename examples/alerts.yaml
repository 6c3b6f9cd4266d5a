# Prometheus rules for `tidemark run --http PORT`, scraped as the job "tidemark".
groups:
  - name: tidemark
    rules:
      - alert: TidemarkDown
        expr: up{job="tidemark"} == 0 or tidemark_ready == 0
        for: 5m
        annotations:
          summary: A pipeline has ended or cannot connect, and its sources keep their log meanwhile.
          description: "`tidemark status` gives the cause and the remedy."
      - alert: TidemarkLag
        # Nothing is resolved during a copy.
        expr: tidemark_lag_seconds > 300 unless on (instance, pipeline) tidemark_tables{state="copying"} > 0
        for: 5m
        annotations:
          summary: "{{ $labels.pipeline }} is {{ $value | humanizeDuration }} behind."
          description: "`tidemark status` says what holds it back."
      - alert: TidemarkRetainedLog
        expr: tidemark_retained_log_bytes > 10 * 2^30
        for: 10m
        annotations:
          summary: "{{ $labels.source }} keeps {{ $value | humanize1024 }}B of log for {{ $labels.pipeline }}."
          description: Watch that server's disk. Let the pipeline catch up, or end long transactions.
      - alert: TidemarkLockIsOpen
        expr: tidemark_open_locks{state="waiting"} > 0
        for: 30m
        annotations:
          summary: Rows of {{ $labels.pipeline }} wait for a shard's schema change.
          description: "`tidemark locks` names the shards that are behind."
      - alert: TidemarkLockConflict
        expr: tidemark_open_locks{state="conflict"} > 0
        annotations:
          summary: Shards of {{ $labels.pipeline }} have changed their schemas in different ways.
          description: Correct the shard, or decide with `tidemark locks resolve`.
      - alert: TidemarkNotEqual
        expr: tidemark_verification_equal == 0
        annotations:
          summary: The last verification of {{ $labels.pipeline }} did not find the output equal.
          description: "`tidemark verify --repair` mends the rows that differ."
      - alert: TidemarkDeadLetters
        expr: tidemark_dead_letters > 0
        annotations:
          summary: The replica of {{ $labels.pipeline }} has rejected rows.
          description: "`tidemark dead-letters` lists them with their causes."
