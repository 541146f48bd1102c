# A gateway written with no thought of streams, and with a processor of its own.
static_resources:
  listeners:
  - name: public
    address: {socket_address: {address: 127.0.0.1, port_value: 9700}}
    filterChains:
    - filters:
      - name: http
        typedConfig:
          "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
          stat_prefix: public
          route_config:
            virtual_hosts:
            - name: models
              domains: ["*"]
              routes:
              - {match: {prefix: /v1/messages}, route: {cluster: models, timeout: 30s}}
              - {match: {prefix: /}, route: {cluster: models}}
          http_filters:
          - name: guard
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
              grpc_service: {envoy_grpc: {cluster_name: guard}}
              allow_mode_override: true
          - name: router
            typed_config: {"@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}
  clusters:
  - name: models
    load_assignment:
      cluster_name: models
      endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 8000}}}}]}]
  - name: guard
    http2_protocol_options: {}
    load_assignment:
      cluster_name: guard
      endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 50051}}}}]}]
