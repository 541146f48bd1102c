global: {scrape_interval: 5s, evaluation_interval: 15s}
rule_files: [../monitoring/alerts.yaml]
scrape_configs:
# By DNS, so that every container of the service is scraped.
- job_name: ssetap
  dns_sd_configs: [{names: [ssetap], type: A, port: 9703, refresh_interval: 5s}]
# Only Envoy can count traffic that went unobserved.
- job_name: envoy
  metrics_path: /stats/prometheus
  params: {filter: [ssetap]}
  static_configs: [{targets: ["envoy:9701"]}]
