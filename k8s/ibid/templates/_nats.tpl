{{- define "ibid.natsUsers" -}}
{{ prepend ((.Files.Get "files/permissions.yaml" | fromYaml).roles | keys | sortAlpha) "admin" | join "," }}
{{- end }}

{{/* The variable that holds a user's password. */}}
{{- define "ibid.natsVariable" -}}
PASSWORD_{{ . | replace "-" "_" | upper }}
{{- end }}

{{- define "ibid.natsConfig" -}}
server_name: $POD_NAME
listen: 0.0.0.0:4222
http: 0.0.0.0:8222
# Without `sync_interval`, JetStream acknowledges a write up to two minutes before it reaches the disk.
jetstream { store_dir: /srv/nats/data, sync_interval: always }
{{- $tls := "cert_file: /srv/nats/tls/tls.crt, key_file: /srv/nats/tls/tls.key, ca_file: /srv/nats/tls/ca.crt" }}
{{- if .Values.nats.tlsSecretName }}
tls { {{ $tls }} }
{{- end }}
{{- if gt (int .Values.nats.replicas) 1 }}
cluster {
  name: ibid
  listen: 0.0.0.0:6222
  # KEDA then finds the servers by the names in `routes`.
  no_advertise: true
  authorization { user: route, password: $PASSWORD_ROUTE }
  routes: [{{ range $number := until (int .Values.nats.replicas) }}{{ if $number }}, {{ end }}$ROUTE_{{ $number }}{{ end }}]
  {{- if .Values.nats.tlsSecretName }}
  tls { {{ $tls }} }
  {{- end }}
}
{{- end }}
authorization {
  timeout: 10
  users: [
    {{- range include "ibid.natsUsers" . | splitList "," }}
    {
      user: {{ . }}
      password: ${{ include "ibid.natsVariable" . }}
      {{- if ne . "admin" }}
      {{- $permissions := include "ibid.permissions" (dict "root" $ "role" .) | fromJson }}
      permissions {
        {{- range $verb := list "publish" "subscribe" }}
        {{ $verb }}: [
          {{- range (get $permissions $verb).allow }}
          "{{ . }}"
          {{- end }}
        ]
        {{- end }}
        {{- if $permissions.allow_responses }}
        allow_responses: true
        {{- end }}
      }
      {{- end }}
    }
    {{- end }}
  ]
}
{{- end }}
