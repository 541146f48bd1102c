//go:build !linux

package clock

func newTicker() (wait func() bool, cancel func()) { return newGoTicker() }
