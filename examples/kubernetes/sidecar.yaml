# Adds ssetap to an Envoy pod as a native sidecar (Kubernetes 1.29 or later). Set the image, then:
#
#   kubectl patch deployment YOUR-ENVOY --patch-file sidecar.yaml
#
# Envoy reaches it on 127.0.0.1:9702, as in envoy/envoy.yaml.
spec:
  template:
    spec:
      initContainers:
      - name: ssetap
        image: registry.example.com/ssetap:dev
        # Starts before Envoy and stops after it, so it sees the streams that Envoy drains.
        restartPolicy: Always
        args:
        - serve
        - --listen=127.0.0.1:9702
        - --metrics-listen=:9703
        - --label=upstream=attribute:upstream.address
        ports:
        - {name: ssetap-metrics, containerPort: 9703}
        # No readiness or startup probe: either would let a sick tap take Envoy out of service.
        livenessProbe:
          httpGet: {path: /-/healthy, port: 9703}
          timeoutSeconds: 5
        # No CPU limit: a throttled tap reports wrong times.
        resources:
          requests: {cpu: 500m, memory: 256Mi}
          limits: {memory: 600Mi}
        securityContext:
          runAsNonRoot: true
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
