package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// environment returns the contents of run-env.txt. What only the built-in gateway can know is otherwise "unknown".
func environment(responseMode string, tap *process, own map[string]string) map[string]string {
	env := map[string]string{
		"response_mode": responseMode, "platform": runtime.GOOS + "/" + runtime.GOARCH,
		"cpus": strconv.Itoa(runtime.NumCPU()), "go_version": runtime.Version(),
	}
	for _, key := range []string{
		"git_sha", "delay_ms", "stream_interval_ms", "stream_content_frames", "envoy_version", "envoy_config",
	} {
		env[key] = "unknown"
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				env["git_sha"] = setting.Value
			}
		}
	}
	if tap != nil {
		for _, series := range tap.previous.Series("ssetap_build_info") {
			env["ssetap_version"] = gateway.Label(series, "version")
		}
	}
	maps.Copy(env, own)
	return env
}

func describeStack(ctx context.Context, o gateway.StackOptions, s *gateway.Stack) map[string]string {
	ms := func(d time.Duration) string { return fmt.Sprint(float64(d) / float64(time.Millisecond)) }
	var faults []string
	for _, kind := range slices.Sorted(maps.Keys(o.Mock.Faults)) {
		faults = append(faults, fmt.Sprint(kind, "=", o.Mock.Faults[kind]))
	}
	for _, model := range slices.Sorted(maps.Keys(o.Mock.ModelFaults)) {
		faults = append(faults, fmt.Sprint(model, ":", o.Mock.ModelFaults[model]))
	}
	env := map[string]string{
		"delay_ms": ms(o.Mock.FirstFrame), "stream_interval_ms": ms(o.Mock.Interval), "jitter_ms": ms(o.Mock.Jitter),
		"stream_content_frames": strconv.Itoa(o.Mock.Frames), "slots": strconv.Itoa(o.Mock.Slots),
		"seed": fmt.Sprint(o.Mock.Seed), "faults": strings.Join(faults, ","), "upstream": redact(o.Mock.Upstream),
		"envoy_config": o.EnvoyConfig, "ssetap_flags": strings.Join(o.TapFlags, " "),
		"ssetap_pid": strconv.Itoa(s.TapPID), "dead_replica": strconv.FormatBool(s.DeadReplica != ""),
	}
	var info struct{ Version string } // Such as COMMIT/1.40.2/Clean/RELEASE/BoringSSL.
	body, err := gateway.Get(ctx, s.Envoy.AdminURL+"/server_info")
	if err == nil && json.Unmarshal([]byte(body), &info) == nil {
		if parts := strings.Split(info.Version, "/"); len(parts) > 1 {
			env["envoy_version"] = parts[1]
		}
	}
	return env
}

func redactPlan(p results.Plan) results.Plan {
	for _, address := range []*string{
		&p.GatewayURL, &p.MetricsURL, &p.PprofURL, &p.GatewayMetricsURL, &p.GatewayPprofURL,
	} {
		*address = redact(*address)
	}
	return p
}

// redact drops the parts of a URL that may hold credentials.
func redact(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	return u.String()
}

// scrubbed returns the error of a request to this address without the address's credentials.
func scrubbed(err error, address string) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%s: %w", redact(address), wrapper.Err)
	}
	return errors.New(strings.ReplaceAll(err.Error(), address, redact(address)))
}
