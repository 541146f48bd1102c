# A second filter, which shows the tap the backend's own bytes. List it last before envoy.filters.http.router.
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
