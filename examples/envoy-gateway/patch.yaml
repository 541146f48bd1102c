# What policy.yaml cannot say. Needs extensionApis.enableEnvoyPatchPolicy in Envoy Gateway's configuration.
# The anchored names hold the namespace (default), the Gateway (llm) and its listener (http).
# With the runtime flag XDSNameSchemeV2, the listener is named by its port instead, as in tcp-80.
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: EnvoyPatchPolicy
metadata:
  name: ssetap
  namespace: default
spec:
  targetRef: {group: gateway.networking.k8s.io, kind: Gateway, name: llm}
  type: JSONPatch
  jsonPatches:
  # Keeps credentials and cookies from the tap. Add the headers that --label and --skip-header name.
  - type: &Listener type.googleapis.com/envoy.config.listener.v3.Listener
    name: &listener default/llm/http
    operation:
      op: add
      jsonPath: &filter $..http_filters[?(@.name=="envoy.filters.http.ext_proc/envoyextensionpolicy/default/ssetap/extproc/0")].typed_config
      path: forward_rules
      value:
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
  # Envoy Gateway turns the filter on route by route, which leaves out routes with a policy of their own and
  # routes that match only on a header that a filter sets. This turns it on for all of them.
  - type: *Listener
    name: *listener
    operation:
      op: replace
      jsonPath: $..http_filters[?(@.name=="envoy.filters.http.ext_proc/envoyextensionpolicy/default/ssetap/extproc/0")]
      path: disabled
      value: false
  # Names the counter of unobserved traffic that the dashboard and the alerts read.
  - type: *Listener
    name: *listener
    operation: {op: add, jsonPath: *filter, path: stat_prefix, value: ssetap}
  # Without this a response that ends in trailers looks aborted.
  - type: *Listener
    name: *listener
    operation: {op: add, jsonPath: *filter, path: processing_mode/response_trailer_mode, value: SEND}
  - type: *Listener
    name: *listener
    operation: {op: add, jsonPath: *filter, path: response_attributes/-, value: xds.cluster_name}
  # With the default, a tap that is down when Envoy starts goes unused for a minute.
  - type: type.googleapis.com/envoy.config.cluster.v3.Cluster
    name: &cluster envoyextensionpolicy/default/ssetap/extproc/0
    operation: {op: add, path: /health_checks/0/no_traffic_interval, value: 1s}
  # Optional: tells the tap why a stream was aborted. Remove it if your EnvoyProxy turns access logs off.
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
              expression: "response.flags != 0 || response.code_details != 'via_upstream'"
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig
          additional_response_headers_to_log: [content-type]
          common_config:
            log_name: ssetap
            grpc_service: {envoy_grpc: {cluster_name: *cluster, authority: ssetap}}
            buffer_flush_interval: 0.1s
