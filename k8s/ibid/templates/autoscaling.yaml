{{- $mode := include "ibid.autoscaler" . }}
{{- $table := (.Files.Get "files/permissions.yaml" | fromYaml).roles }}
{{- $monitor := .Values.nats.externalMonitor | default (printf "%s-nats.%s.svc:8222" (include "ibid.name" .) .Release.Namespace) }}
{{- range $name, $role := .Values.roles }}
{{- $queues := dig $name "takes" list $table }}
{{- if and $role.replicas (ne $mode "none") }}
---
{{- if and $queues (eq $mode "keda") }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "ibid.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ include "ibid.name" $ }}-{{ $name }}}
  minReplicaCount: {{ $role.replicas }}
  maxReplicaCount: {{ max $role.replicas $role.maxReplicas }}
  triggers:
    {{- range $queues }}
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: {{ $monitor | quote }}
        account: {{ $.Values.nats.account | quote }}
        stream: {{ include "ibid.stream" . }}
        consumer: workers
        lagThreshold: {{ $.Values.autoscaling.queueDepth | quote }}
    {{- end }}
{{- else }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "ibid.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "ibid.name" $ }}-{{ $name }}}
  minReplicas: {{ $role.replicas }}
  maxReplicas: {{ max $role.replicas $role.maxReplicas }}
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: {{ $.Values.autoscaling.cpuPercent }}}}
{{- end }}
{{- end }}
{{- end }}
