// Package envoy holds the Envoy configuration that users copy.
//
// It serves the commands of this module and is not meant as a library.
package envoy

import _ "embed"

// Observing is envoy.yaml, in which Envoy sends the tap copies and never waits for it.
//
//go:embed envoy.yaml
var Observing string

// Inline is envoy-inline.yaml, in which each chunk waits for the tap's reply.
//
//go:embed envoy-inline.yaml
var Inline string

// Stamped is envoy-stamped.yaml, which is Observing with a filter that tells the tap when Envoy got each chunk.
//
//go:embed envoy-stamped.yaml
var Stamped string

// BackendFilter is backend-filter.yaml, an item for http_filters that shows the tap the backend's side of a gateway.
//
//go:embed backend-filter.yaml
var BackendFilter string
