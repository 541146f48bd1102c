# The tap is there, with every setting left at its default or set badly.
static_resources:
  listeners:
  - name: public
    address: {socket_address: {address: 127.0.0.1, port_value: 9700}}
    filter_chains:
    - filters:
      - name: http
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
          stat_prefix: public
          route_config:
            virtual_hosts:
            - {name: models, domains: ["*"], routes: [{match: {prefix: /}, route: {cluster: models}}]}
          http_filters:
          - name: meter
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
              grpc_service: {envoy_grpc: {cluster_name: ssetap}, retry_policy: {num_retries: 2}}
              observability_mode: true
              deferred_close_timeout: 1s
              processing_mode: {request_body_mode: BUFFERED, response_body_mode: BUFFERED, response_header_mode: SKIP}
          - name: router
            typed_config: {"@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}
  clusters:
  - name: models
    load_assignment:
      cluster_name: models
      endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 8000}}}}]}]
  - name: ssetap
    load_assignment:
      cluster_name: ssetap
      endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 9702}}}}]}]
