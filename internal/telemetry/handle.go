package telemetry

// Handle lets a public type carry a Sink from one package to another, with none of the Sink's methods or types in the
// public API. The public type embeds it under an unexported alias.
type Handle struct{ sink Sink }

func (h *Handle) self() *Handle { return h }

// carrier is any type that embeds a Handle.
type carrier interface{ self() *Handle }

// Attach makes sink the one that c carries.
func Attach(c carrier, sink Sink) { c.self().sink = sink }

// SinkOf returns the Sink that c carries.
func SinkOf(c carrier) Sink { return c.self().sink }
