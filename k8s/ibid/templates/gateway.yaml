{{- $this := list . "gateway" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "ibid.metadata" $this | nindent 2 }}
spec:
  selector:
    {{- include "ibid.selector" $this | nindent 4 }}
  ports: [{name: http, port: 8700, targetPort: http}]
{{- with .Values.ingress }}
{{- if .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "ibid.metadata" $this | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecretName }}
  tls: [{hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecretName }}}]
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: {{ include "ibid.name" $ }}-gateway, port: {name: http}}}
{{- end }}
{{- end }}
