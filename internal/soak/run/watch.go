package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// Watch records what ssetap measures of other tools' load, in rounds that follow each other without a gap.
// With no RoundDuration there is one round, which lasts until the context ends.
func Watch(ctx context.Context, o Options) (*results.Summary, error) {
	if o.RoundDuration == 0 && o.Rounds > 1 {
		return nil, errors.New("--rounds needs --duration, the length of each")
	}
	r, err := newRecorder("watch", o)
	if err != nil {
		return nil, err
	}
	if err := r.start(ctx, nil); err != nil {
		return nil, errors.Join(err, r.folder.Close())
	}
	until := "until Ctrl-C"
	if o.RoundDuration > 0 {
		until = fmt.Sprintf("for %d × %v", o.Rounds, o.RoundDuration)
	}
	_, _ = fmt.Fprintf(o.Log, "Watching %s %s. Results go to %s\n", redact(o.MetricsURL), until, o.OutDir)

	for number := 1; number <= o.Rounds && ctx.Err() == nil; number++ {
		r.save(true, nil)
		r.beginRound(ctx, number, 0)
		stop := r.sampling(ctx)
		if o.RoundDuration == 0 {
			<-ctx.Done()
		}
		load.Sleep(ctx, o.RoundDuration)
		stop()
		r.endLoad(ctx)
		r.endRound(ctx.Err() != nil)
	}
	return r.save(ctx.Err() != nil && o.RoundDuration > 0, nil), r.folder.Close()
}
