package summary

import "github.com/ssetap/ssetap/sse/record"

// Sums are totals over requests.
type Sums struct {
	InputTokens   int64 `json:"input_tokens"`
	OutputTokens  int64 `json:"output_tokens"`
	Buffered      int   `json:"buffered"`
	Bursts        int   `json:"bursts"`
	RouterReplies int   `json:"router_replies"`
	// Turns counts the answers within sockets.
	Turns int `json:"turns"`
}

func (s *Sums) addSums(r *record.Record) {
	if r.InputTokens != nil {
		s.InputTokens += *r.InputTokens
	}
	if r.OutputTokens != nil {
		s.OutputTokens += *r.OutputTokens
	}
	if r.Turn > 0 {
		s.Turns++
	}
	switch {
	case IsRouterReply(r):
		s.RouterReplies++
	case r.Buffered:
		s.Buffered++
	case r.Burst:
		s.Bursts++
	}
}

func (s *Sums) mergeSums(other Sums) {
	s.InputTokens += other.InputTokens
	s.OutputTokens += other.OutputTokens
	s.Buffered += other.Buffered
	s.Bursts += other.Bursts
	s.RouterReplies += other.RouterReplies
	s.Turns += other.Turns
}
