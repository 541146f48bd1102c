package envoycheck

import "time"

func (c checker) checkAccessLog(ch chain) {
	logs := ch.manager.at("access_log")
	for _, log := range logs.items() {
		settings, _ := log.like(c.model.accessLog).at("typed_config").unwrap()
		if !c.callsTap(settings.at("common_config", "grpc_service")) {
			continue
		}
		if flush := settings.at("common_config", "buffer_flush_interval"); flush.duration(time.Second) > time.Second/2 {
			c.trap("access-log-flush", flush,
				"The tap waits one second for the cause of an abort, and this interval uses that up.").setAsShipped()
		}
		return
	}
	c.note("no-access-log", logs, "No access log goes to the tap, so the cause of every abort is unknown.").
		append(calling(c.model.accessLog, ch.tapCluster()))
}
