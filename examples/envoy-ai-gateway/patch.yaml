# Adds the tap to Envoy AI Gateway, on both sides of the filter that translates between APIs.
# Assumes a Gateway named llm with a listener named http, and the chart installed as ssetap, in the namespace default.
# envoy/envoy.yaml gives the reason for each setting.
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: EnvoyPatchPolicy
metadata:
  name: ssetap
  namespace: default
spec:
  targetRef: {group: gateway.networking.k8s.io, kind: Gateway, name: llm}
  type: JSONPatch
  jsonPatches:
  # The client's side. AI Gateway puts its own filter ahead of any whose name begins with envoy.filters.http.ext_proc,
  # as those of an EnvoyExtensionPolicy do. Under this name the tap stays first.
  - type: &Listener type.googleapis.com/envoy.config.listener.v3.Listener
    # With the runtime flag XDSNameSchemeV2, the listener is named by its port instead, as in tcp-80.
    name: &listener default/llm/http
    operation:
      op: add
      jsonPath: $..filters[?(@.name=="envoy.filters.network.http_connection_manager")].typed_config
      path: http_filters/0
      value:
        name: ssetap
        typed_config:
          "@type": &ExternalProcessor type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
          stat_prefix: ssetap
          grpc_service: {envoy_grpc: {cluster_name: ssetap}}
          observability_mode: true
          failure_mode_allow: true
          processing_mode: &mode
            # Prompts pass to the tap, which keeps none of them. Set NONE to turn that off.
            request_body_mode: STREAMED
            response_body_mode: STREAMED
            response_trailer_mode: SEND
          request_attributes: &request [request.time, source.address, xds.route_name]
          response_attributes: &response
            [request.time, source.address, xds.route_name, xds.cluster_name, upstream.address, upstream.request_attempt_count, response.code_details]
          # Keeps credentials and cookies from the tap. Add the headers that --label and --skip-header name.
          forward_rules: &rules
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
  # Optional: the provider's side. It goes in just before the router, and its name keeps AI Gateway's filter ahead of it.
  - type: *Listener
    name: *listener
    operation:
      op: add
      jsonPath: $..http_filters[?(@.name=="envoy.filters.http.router")]
      value:
        name: envoy.filters.http.ext_proc/ssetap-backend
        typed_config:
          "@type": *ExternalProcessor
          stat_prefix: ssetap_backend
          grpc_service:
            envoy_grpc: {cluster_name: ssetap}
            initial_metadata: [{key: x-ssetap-side, value: backend}]
          observability_mode: true
          failure_mode_allow: true
          processing_mode: *mode
          request_attributes: *request
          response_attributes: *response
          forward_rules: *rules
  - type: type.googleapis.com/envoy.config.cluster.v3.Cluster
    name: ssetap
    operation:
      op: add
      path: ""
      value:
        name: ssetap
        # One address for all taps, so that a worker's requests and its log share a connection, and so a tap.
        type: LOGICAL_DNS
        dns_lookup_family: V4_PREFERRED
        load_assignment:
          cluster_name: ssetap
          endpoints:
          - lb_endpoints:
            - endpoint: {address: {socket_address: {address: ssetap.default.svc.cluster.local, port_value: 9702}}}
        # With the chart's tls.secretName, add the transport_socket that `helm install` prints.
        per_connection_buffer_limit_bytes: 33554432
        circuit_breakers:
          thresholds: [{max_requests: 100000, max_pending_requests: 100000}]
        common_lb_config: {healthy_panic_threshold: {value: 0}}
        health_checks:
        - grpc_health_check: {}
          # Each check may reach another tap, so one bad tap does not condemn them all.
          reuse_connection: false
          interval: 1s
          timeout: 1s
          no_traffic_interval: 1s
          unhealthy_threshold: 5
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
  # Tells the tap why a request was cut. If your EnvoyProxy turns access logs off, write path: access_log and a list.
  - type: *Listener
    name: *listener
    operation:
      op: add
      jsonPath: $..filters[?(@.name=="envoy.filters.network.http_connection_manager")].typed_config
      path: access_log/-
      value:
        name: ssetap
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
  # Names a replica whose failures are hidden by retries.
  - type: *Listener
    name: *listener
    operation:
      op: add
      jsonPath: $..http_filters[?(@.name=="envoy.filters.http.router")].typed_config
      path: upstream_log
      value:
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
---
# If the Gateway has such a policy already, add these to it. It cannot lift the request timeout: route.yaml does that.
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: BackendTrafficPolicy
metadata:
  name: streams
  namespace: default
spec:
  targetRefs:
  - {group: gateway.networking.k8s.io, kind: Gateway, name: llm}
  # A request timeout of 0 turns the idle timeout off too, unless that is given.
  timeout:
    http: {streamIdleTimeout: 5m}
  # By default a backend gets 1,024 streams at most.
  circuitBreaker: {maxConnections: 100000, maxParallelRequests: 100000, maxPendingRequests: 100000}
