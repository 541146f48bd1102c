# envoy/envoy.yaml with names in place of loopback addresses. That file gives the reason for each setting.
admin:
  address: {socket_address: {address: 0.0.0.0, port_value: 9701}}
static_resources:
  listeners:
  - name: gateway
    address: {socket_address: {address: 0.0.0.0, port_value: 9700}}
    filter_chains:
    - filters:
      - name: envoy.filters.network.http_connection_manager
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
          stat_prefix: gateway
          route_config:
            virtual_hosts:
            - name: backend
              domains: ["*"]
              routes:
              - name: llm
                match: {prefix: /}
                route: {cluster: backend, timeout: 0s}
          access_log:
          - name: ssetap
            filter:
              extension_filter:
                name: envoy.access_loggers.extension_filters.cel
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                  expression: "response.flags != 0 || response.code_details != 'via_upstream'"
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig
              common_config:
                log_name: ssetap
                grpc_service: {envoy_grpc: {cluster_name: ssetap}}
                buffer_flush_interval: 0.1s
              additional_response_headers_to_log: [content-type]
          http_filters:
          - name: ssetap
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
              stat_prefix: ssetap
              grpc_service: {envoy_grpc: {cluster_name: ssetap}}
              observability_mode: true
              failure_mode_allow: true
              processing_mode:
                response_body_mode: STREAMED
                response_trailer_mode: SEND
              request_attributes: [request.time, source.address, xds.route_name]
              response_attributes: [request.time, source.address, xds.route_name, xds.cluster_name, upstream.address, response.code_details]
              forward_rules:
                allowed_headers:
                  patterns:
                  - exact: ":status"
                  - exact: ":method"
                  - exact: ":path"
                  - exact: content-type
                  - exact: content-encoding
                  - exact: x-request-id
                  - exact: traceparent
                  - exact: tracestate
          - name: envoy.filters.http.router
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
  clusters:
  - name: backend
    type: STRICT_DNS
    dns_lookup_family: V4_ONLY
    load_assignment:
      cluster_name: backend
      endpoints:
      - lb_endpoints:
        # For a server on your own machine, write host.docker.internal.
        - endpoint: {address: {socket_address: {address: mock, port_value: 8000}}}
    circuit_breakers:
      thresholds: [{max_connections: 100000, max_requests: 100000, max_pending_requests: 100000}]
  - name: ssetap
    # One member for each replica. A replica that has left the name gets no new requests, and keeps its open ones.
    type: STRICT_DNS
    ignore_health_on_host_removal: true
    load_assignment:
      cluster_name: ssetap
      endpoints:
      - lb_endpoints:
        - endpoint: {address: {socket_address: {address: ssetap, port_value: 9702}}}
    per_connection_buffer_limit_bytes: 33554432
    circuit_breakers:
      thresholds: [{max_requests: 100000, max_pending_requests: 100000}]
    common_lb_config: {healthy_panic_threshold: {value: 0}}
    health_checks:
    - grpc_health_check: {}
      interval: 1s
      timeout: 1s
      no_traffic_interval: 1s
      unhealthy_threshold: 1
      healthy_threshold: 1
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        explicit_http_config:
          http2_protocol_options:
            initial_stream_window_size: 262144
            connection_keepalive: {interval: 1s, timeout: 1s}
