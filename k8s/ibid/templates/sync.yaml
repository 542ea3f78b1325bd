{{- if .Values.sync.volume }}
{{- $this := list . "sync" }}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "ibid.metadata" $this | nindent 2 }}
spec:
  schedule: {{ .Values.sync.schedule | quote }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # A file that cannot be read fails the job, and would fail it again.
      backoffLimit: 0
      template:
        metadata:
          labels:
            {{- include "ibid.selector" $this | nindent 12 }}
        spec:
          {{- /* Without fsGroup, which would change the group of the files. */}}
          {{- $security := include "ibid.podSecurity" . | fromYaml }}
          {{- $_ := set $security "securityContext" (omit $security.securityContext "fsGroup" "fsGroupChangePolicy") }}
          {{- toYaml $security | nindent 10 }}
          restartPolicy: Never
          containers:
            - name: sync
              {{- include "ibid.image" . | nindent 14 }}
              args:
                - add
                - /srv/ibid/documents
                - --sync
                - {{ printf "--as=%s" .Values.sync.prefix | quote }}
                {{- with .Values.sync.readers }}
                - {{ printf "--readers=%s" (join "," .) | quote }}
                {{- end }}
              env:
                - {name: IBID_URL, value: "http://{{ include "ibid.name" . }}-gateway:8700"}
                - {name: IBID_DATA_DIR, value: /srv/ibid/data}
                - name: IBID_KEY
                  valueFrom: {secretKeyRef: {name: {{ .Values.secretName | quote }}, key: {{ .Values.sync.secretKey | quote }}}}
              resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 1Gi}}
              securityContext:
                {{- include "ibid.containerSecurity" . | nindent 16 }}
              volumeMounts:
                {{- include "ibid.mounts" . | nindent 16 }}
                - {name: documents, mountPath: /srv/ibid/documents, readOnly: true}
          volumes:
            {{- include "ibid.volumes" . | nindent 12 }}
            - {{ merge (dict "name" "documents") .Values.sync.volume | toJson }}
{{- end }}
