# Envoy with ssetap inline: each chunk waits for the tap's empty reply. Prefer envoy.yaml where
# observability_mode is available. Before Envoy 1.38, do not run inline beside another streaming
# ext_proc filter: some clients get a 200 with an empty body.
#
#   clients -> 127.0.0.1:9700 -> backend on 127.0.0.1:8000
#                    `-> ssetap on 127.0.0.1:9702
#
# `ssetap check FILE` tells whether your own configuration has everything commented here.
admin:
  # Only Envoy can count traffic that went unobserved, so scrape /stats/prometheus here.
  address: {socket_address: {address: 127.0.0.1, port_value: 9701}}
static_resources:
  listeners:
  - name: gateway
    address: {socket_address: {address: 127.0.0.1, port_value: 9700}}
    filter_chains:
    - filters:
      - name: envoy.filters.network.http_connection_manager
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
          stat_prefix: gateway
          upgrade_configs: [{upgrade_type: websocket}]
          route_config:
            virtual_hosts:
            - name: backend
              domains: ["*"]
              routes:
              - name: llm  # Becomes the `route` label.
                match: {prefix: /}
                # The default timeout cuts every stream after 15 s.
                route: {cluster: backend, timeout: 0s}
          # ext_proc is never told when or why a request was cut; the access log is.
          access_log:
          - name: ssetap
            filter:
              # Passes every request that was cut or retried, and no other.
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
                # The tap waits one second for a cause, which the default interval would use up.
                buffer_flush_interval: 0.1s
                # Envoy drops the entries that do not fit, as when thousands of streams end at once.
                buffer_size_bytes: 8388608
          http_filters:
          # First, so that its times include the other filters and it sees what the client gets.
          - name: ssetap
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
              stat_prefix: ssetap
              # No retry_policy here: it would replay messages, and frames would count twice.
              grpc_service: {envoy_grpc: {cluster_name: ssetap}}
              # Inline, responses lose their content-length unless this is set. Envoy 1.37.0 and older reject it.
              # allow_content_length_header: true
              # Without this an absent tap gives 500s and a crash cuts open streams.
              failure_mode_allow: true
              # A busy Envoy can overrun the default of 0.2 s itself. It then drops the tap, which looks like an abort.
              message_timeout: 1s
              # No request_body_mode: inline, it strips each request's content-length and can hang WebSockets.
              processing_mode:
                # Not FULL_DUPLEX_STREAMED, in which Envoy cannot fail open.
                response_body_mode: STREAMED
                # Without this a response that ends in trailers looks aborted.
                response_trailer_mode: SEND
              request_attributes: [request.time, source.address, xds.route_name]
              # The code details tell Envoy's own errors from the upstream's.
              response_attributes: [request.time, source.address, xds.route_name, xds.cluster_name, upstream.address, upstream.request_attempt_count, response.code_details]
              # Keeps credentials and cookies from the tap. Add the headers that --label and --skip-header name.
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
          - name: envoy.filters.http.router
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
              # Names a replica whose failures are hidden by retries.
              upstream_log:
              - name: ssetap
                filter:
                  # Passes every attempt that failed, and no other.
                  extension_filter:
                    name: envoy.access_loggers.extension_filters.cel
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                      expression: "response.flags != 0 || response.code >= 400"
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig
                  # The same as above, so that both logs share one stream and their entries arrive in order.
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
    # Each open stream holds a slot. Past the default of 1,024, Envoy answers 503.
    circuit_breakers:
      thresholds: [{max_connections: 100000, max_requests: 100000, max_pending_requests: 100000}]
  - name: ssetap
    load_assignment:
      cluster_name: ssetap
      endpoints:
      - lb_endpoints:
        - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 9702}}}
    # Above the tap's 16 MiB connection window. Below it, a frozen tap fills this buffer and blocks every client.
    per_connection_buffer_limit_bytes: 33554432
    # Each open request holds a slot. Past the default of 1,024, requests go unobserved.
    circuit_breakers:
      thresholds: [{max_requests: 100000, max_pending_requests: 100000}]
    # Send nothing to an unhealthy tap, even if it is the only one.
    common_lb_config: {healthy_panic_threshold: {value: 0}}
    health_checks:
    - grpc_health_check: {}
      interval: 1s
      timeout: 1s
      # With the default, an Envoy that starts before the tap observes nothing for a minute.
      no_traffic_interval: 1s
      unhealthy_threshold: 1
      healthy_threshold: 1
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        explicit_http_config:
          http2_protocol_options:
            # What the tap has not read waits in Envoy, up to this much for each stream (16 MiB by default).
            initial_stream_window_size: 262144
            # The only thing that frees open streams from a frozen tap.
            connection_keepalive: {interval: 1s, timeout: 1s}
            # When thousands of streams end at once, Envoy takes its own frames for a flood and hangs up on the tap.
            max_outbound_frames: 1000000
            max_outbound_control_frames: 100000
            # A worker's requests and its log must share one connection, so that they reach the same tap.
            max_concurrent_streams: 100000
