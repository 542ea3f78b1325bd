apiVersion: 1
providers:
  - {name: ibid, type: file, options: {path: /var/lib/grafana/dashboards}}
