groups:
  - name: ibid
    rules:
      - alert: IbidGatewayDown
        expr: absent(ibid_ready_replicas)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No ibid gateway reports its metrics.
      # A gateway that reports itself as not ready for this long has no JetStream to work with.
      - alert: IbidBusDown
        expr: max by (namespace) (ibid_ready_replicas{role="gateway"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No gateway can use NATS. `ibid doctor bus` gives the cause.
      - alert: IbidRoleDown
        expr: |
          max by (namespace, role) (ibid_ready_replicas{role!~"supervisor|worker"}) == 0
            and on (namespace) max by (namespace) (ibid_ready_replicas{role="gateway"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No {{ $labels.role }} is ready. `ibid status` shows what is waiting for it.
      - alert: IbidErrors
        expr: |
          sum by (namespace) (rate(ibid_requests_total{outcome="error"}[5m]))
            / sum by (namespace) (rate(ibid_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of requests fail. Their errors name the role.
      - alert: IbidOverloaded
        expr: |
          sum by (namespace) (rate(ibid_requests_total{outcome="limited"}[5m]))
            / sum by (namespace) (rate(ibid_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of requests are told to try again. Scale the role with the longest queue wait.
      - alert: IbidQueueSlow
        expr: histogram_quantile(0.95, sum by (namespace, role, le) (rate(ibid_queue_wait_seconds_bucket{role!="worker"}[5m]))) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Messages wait over 5 seconds for the {{ $labels.role }}. Give it more replicas.
      - alert: IbidIngestionBehind
        expr: min_over_time((max by (namespace, queue) (ibid_queue_depth{queue=~"work.*"}))[2h:1m]) > 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: The queue {{ $labels.queue }} has not been empty for hours. See the doc-ops log.
      - alert: IbidDeadLetters
        expr: max by (namespace) (ibid_dead_letters) > 0
        labels: {severity: warning}
        annotations:
          summary: There are dead letters. `ibid dead-letters` lists them.
      - alert: IbidFewAnswers
        expr: |
          sum by (namespace) (increase(ibid_replies_total{status="no_answer"}[1h]))
            / (sum by (namespace) (increase(ibid_replies_total{status=~"answered|no_answer"}[1h])) > 50) > 0.6
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Over 60% of questions get no answer. Check that the documents are there.
      - alert: IbidLlmFailing
        expr: |
          sum by (namespace, role) (rate(gen_ai_client_operation_duration_seconds_count{error_type!=""}[5m]))
            / sum by (namespace, role) (rate(gen_ai_client_operation_duration_seconds_count[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the {{ $labels.role }}'s LLM calls fail. `ibid doctor llm` gives the cause.
