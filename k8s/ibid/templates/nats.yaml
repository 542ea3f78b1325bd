{{- if not .Values.nats.externalUrl }}
{{- $this := list . "nats" }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ibid.metadata" $this | nindent 2 }}
data:
  nats.conf: |
    {{- include "ibid.natsConfig" . | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "ibid.metadata" $this | nindent 2 }}
spec:
  clusterIP: None
  # The servers must find each other before any of them is ready.
  publishNotReadyAddresses: true
  selector:
    {{- include "ibid.selector" $this | nindent 4 }}
  ports: [{name: client, port: 4222}, {name: route, port: 6222}, {name: monitor, port: 8222}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "ibid.metadata" $this | nindent 2 }}
spec:
  serviceName: {{ include "ibid.name" . }}-nats
  replicas: {{ .Values.nats.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "ibid.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "ibid.selector" $this | nindent 8 }}
      annotations:
        checksum/config: {{ include "ibid.natsConfig" . | sha256sum }}
    spec:
      {{- include "ibid.podSecurity" . | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "ibid.selector" $this | nindent 14 }}
      containers:
        - name: nats
          image: {{ .Values.nats.image | quote }}
          command: [nats-server, --config, /srv/nats/config/nats.conf]
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            # NATS reads a variable as configuration, so each password is put in quotes.
            {{- range append (include "ibid.natsUsers" . | splitList ",") "route" }}
            {{- $variable := include "ibid.natsVariable" . }}
            - {name: RAW_{{ $variable }}, valueFrom: {secretKeyRef: {name: {{ $.Values.secretName | quote }}, key: nats-{{ . }}}}}
            - {name: {{ $variable }}, value: '"$(RAW_{{ $variable }})"'}
            {{- end }}
            {{- range $number, $host := include "ibid.natsHosts" . | splitList "," }}
            - {name: ROUTE_{{ $number }}, value: '"nats://route:$(RAW_PASSWORD_ROUTE)@{{ $host }}:6222"'}
            {{- end }}
          ports:
            - {name: client, containerPort: 4222}
            - {name: route, containerPort: 6222}
            - {name: monitor, containerPort: 8222}
          # Until its streams have caught up, so that a rolling restart never leaves two servers behind.
          startupProbe: {httpGet: {path: /healthz, port: monitor}, periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 360}
          livenessProbe: {httpGet: {path: "/healthz?js-enabled-only=true", port: monitor}, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {httpGet: {path: "/healthz?js-server-only=true", port: monitor}, timeoutSeconds: 5}
          resources: {{ toJson .Values.nats.resources }}
          securityContext:
            {{- include "ibid.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /srv/nats/data}
            - {name: config, mountPath: /srv/nats/config, readOnly: true}
            {{- if .Values.nats.tlsSecretName }}
            - {name: tls, mountPath: /srv/nats/tls, readOnly: true}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ include "ibid.name" . }}-nats}}
        {{- with .Values.nats.tlsSecretName }}
        - {name: tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.nats.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources: {requests: {storage: {{ .Values.nats.storage | quote }}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "ibid.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "ibid.selector" $this | nindent 6 }}
{{- end }}
