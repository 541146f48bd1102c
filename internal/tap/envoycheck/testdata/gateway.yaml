# A gateway that is right for streams, and has no tap yet. Only its streaming routes lift Envoy's limits.
admin:
  address: {socket_address: {address: 127.0.0.1, port_value: 9701}}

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
                    - name: all
                      domains: ["*"]
                      routes:
                        # Streams.
                        - name: chat
                          match: {prefix: /v1/chat/completions}
                          route: {cluster: pool, timeout: 0s}  # As long as it takes.
                        - match: {path: /v1/messages}
                          route: {cluster: pool, timeout: 0s}
                        - match: {prefix: /team-a/}
                          route: {cluster: pool, timeout: 0s}

                        # The rest.
                        - match: {path: /v1/messages/count_tokens}
                          route: {cluster: pool, timeout: 5s}
                        - match: {prefix: /v1/embeddings}
                          route: {cluster: vectors, timeout: 10s}
                        - match: {prefix: /v1/, headers: [{name: x-model, string_match: {exact: text-embedding-3}}]}
                          route: {cluster: vectors}
                        - match: {prefix: /v1/models}
                          route: {cluster: pool}
                        - match: {prefix: /static/}
                          route: {cluster: site, idle_timeout: 5s}
                        - match: {path: /healthz}
                          route: {cluster: pool, timeout: 1s}
                        - match: {path: /old}
                          redirect: {path_redirect: /}
                        - match: {prefix: /}
                          route: {cluster: site}
                http_filters:
                  # Nothing but the router.
                  - name: router
                    typed_config: {"@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}

    - name: internal
      address: {socket_address: {address: 127.0.0.1, port_value: 0}}
      filter_chains:
        - filters:
            - name: http
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: internal
                stream_idle_timeout: 5s
                route_config:
                  virtual_hosts:
                    - {name: all, domains: ["*"], routes: [{match: {prefix: /}, route: {cluster: self}}]}
                http_filters:
                  - name: router
                    typed_config: {"@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}

  clusters:
    - name: pool
      circuit_breakers:
        thresholds: [{max_connections: 9000, max_requests: 9000, max_pending_requests: 9000}]
      load_assignment:
        cluster_name: pool
        endpoints: &backend
          - lb_endpoints: [{endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 8000}}}}]
    - {name: vectors, load_assignment: {cluster_name: vectors, endpoints: *backend}}
    - {name: site, load_assignment: {cluster_name: site, endpoints: *backend}}
    - name: self
      load_assignment:
        cluster_name: self
        endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 9701}}}}]}]
# The end.
