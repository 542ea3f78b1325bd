{{- $this := list . "init" }}
{{- /*
A hook runs before the chart's own NATS exists, or else after Helm has waited for roles that need the streams. So when
that NATS is first installed this is an ordinary Job.
*/}}
{{- $isHook := or .Values.nats.externalUrl .Release.IsUpgrade }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "ibid.metadata" (list . (ternary "init-hook" "init" (not (empty $isHook)))) | nindent 2 }}
  {{- if $isHook }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
  {{- end }}
spec:
  backoffLimit: 3
  ttlSecondsAfterFinished: 600
  template:
    metadata:
      labels:
        {{- include "ibid.selector" $this | nindent 8 }}
    spec:
      {{- include "ibid.podSecurity" . | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: init
          {{- include "ibid.image" . | nindent 10 }}
          args: [init, --wait, 4m]
          env:
            {{- include "ibid.natsEnv" (list . "admin") | nindent 12 }}
            - {name: IBID_DATA_DIR, value: /srv/ibid/data}
          resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 256Mi}}
          securityContext:
            {{- include "ibid.containerSecurity" . | nindent 12 }}
          volumeMounts:
            {{- include "ibid.mounts" . | nindent 12 }}
      volumes:
        {{- include "ibid.volumes" . | nindent 8 }}
