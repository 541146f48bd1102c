# ssetap on both sides of semantic-router. envoy/envoy.yaml gives the reason for each of the tap's settings.
#
#   clients -> 127.0.0.1:8801 -> backend on 127.0.0.1:8000
#                    |-> ssetap on 127.0.0.1:9702, run with ssetap.env: once before the router, and once behind it
#                    `-> semantic-router on 127.0.0.1:50051
admin:
  address: {socket_address: {address: 127.0.0.1, port_value: 9701}}
static_resources:
  listeners:
  - name: gateway
    address: {socket_address: {address: 127.0.0.1, port_value: 8801}}
    filter_chains:
    - filters:
      - name: envoy.filters.network.http_connection_manager
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
          stat_prefix: gateway
          # No upgrade_configs: the router buffers each request, and would hang a WebSocket's handshake.
          route_config:
            virtual_hosts:
            - name: backend
              domains: ["*"]
              # The router's own headers, which a backend has no use for.
              request_headers_to_remove: [x-vsr-looper-request, x-vsr-looper-secret, x-vsr-looper-decision, x-vsr-looper-iteration]
              routes:
              # For several backends, add routes above this one that match the header x-selected-model.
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
                  expression: "response.flags != 0 || response.code_details != 'via_upstream' || upstream.request_attempt_count > 1"
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig
              common_config:
                log_name: ssetap
                grpc_service: {envoy_grpc: {cluster_name: ssetap}}
                buffer_flush_interval: 0.1s
                buffer_size_bytes: 8388608
          http_filters:
          # Ahead of the router: times include routing, and the tap sees the router's headers and its cache hits.
          - name: ssetap
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
              stat_prefix: ssetap
              grpc_service: {envoy_grpc: {cluster_name: ssetap}}
              observability_mode: true
              failure_mode_allow: true
              processing_mode:
                request_body_mode: STREAMED
                response_body_mode: STREAMED
                response_trailer_mode: SEND
              request_attributes: [request.time, source.address, xds.route_name]
              response_attributes: [request.time, source.address, xds.route_name, xds.cluster_name, upstream.address, upstream.request_attempt_count, response.code_details]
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
                  - exact: x-amzn-errortype
                  - exact: upgrade
                  # By name. The prefix x-vsr- would let the router's secrets through.
                  - exact: x-vsr-selected-model
                  - exact: x-vsr-selected-decision
                  - exact: x-vsr-response-path
                  - exact: x-vsr-looper-request
          - name: semantic-router
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
              grpc_service: {envoy_grpc: {cluster_name: semantic-router}}
              processing_mode: {request_body_mode: BUFFERED, response_body_mode: BUFFERED}
              # The router changes the response's mode to STREAMED when it is a stream.
              allow_mode_override: true
              message_timeout: 300s
          # Behind the router: the tap sees the backend's own bytes, and how long routing took.
          - name: ssetap-backend
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
              stat_prefix: ssetap_backend
              grpc_service:
                envoy_grpc: {cluster_name: ssetap}
                # Without this the tap counts each request twice.
                initial_metadata: [{key: x-ssetap-side, value: backend}]
              observability_mode: true
              failure_mode_allow: true
              processing_mode:
                request_body_mode: STREAMED
                response_body_mode: STREAMED
                response_trailer_mode: SEND
              request_attributes: [request.time, source.address, xds.route_name]
              response_attributes: [request.time, source.address, xds.route_name, xds.cluster_name, upstream.address, upstream.request_attempt_count, response.code_details]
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
                  - exact: x-amzn-errortype
                  - exact: upgrade
                  - exact: x-vsr-looper-request
          - name: envoy.filters.http.router
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
              upstream_log:
              - name: ssetap
                filter:
                  extension_filter:
                    name: envoy.access_loggers.extension_filters.cel
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                      expression: "response.flags != 0 || response.code >= 400"
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig
                  common_config:
                    log_name: ssetap
                    grpc_service: {envoy_grpc: {cluster_name: ssetap}}
                    buffer_flush_interval: 0.1s
                    buffer_size_bytes: 8388608
  clusters:
  - name: backend
    load_assignment:
      cluster_name: backend
      endpoints:
      - lb_endpoints:
        - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 8000}}}
    circuit_breakers:
      thresholds: [{max_connections: 100000, max_requests: 100000, max_pending_requests: 100000}]
  - name: semantic-router
    load_assignment:
      cluster_name: semantic-router
      endpoints:
      - lb_endpoints:
        - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 50051}}}
    circuit_breakers:
      thresholds: [{max_requests: 100000, max_pending_requests: 100000}]
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        explicit_http_config: {http2_protocol_options: {}}
  - name: ssetap
    load_assignment:
      cluster_name: ssetap
      endpoints:
      - lb_endpoints:
        - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 9702}}}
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
            max_outbound_frames: 1000000
            max_outbound_control_frames: 100000
            max_concurrent_streams: 100000
