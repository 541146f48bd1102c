// This program was written against release 6b34395, in another module. It must keep working, so never change it.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"time"

	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/extproc"
	"github.com/ssetap/ssetap/metrics"
	"github.com/ssetap/ssetap/sse"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	parser := sse.NewParser(sse.Handler{Event: func(e *sse.Event) { fmt.Println(e.Text()) }}, sse.DefaultMaxEventBytes)
	_, err := parser.Write([]byte("data: parsed\n\n"))
	must(err)
	must(parser.Close())
	for _, bootstrap := range []string{envoy.Observing, envoy.Inline} {
		traps, err := envoy.Check([]byte(bootstrap), io.Discard)
		must(err)
		fmt.Println("traps:", traps)
	}

	sink, err := metrics.New(ctx, metrics.Config{
		Log: slog.Default(), Version: "mine", MaxLabelSets: 10, LabelTTL: time.Hour, GenAIProvider: "mock",
		Records: os.Stdout, Busy: func() func() { return func() {} },
	})
	must(err)
	server := extproc.NewServer(extproc.Config{
		Sink: sink, Log: slog.Default(), SkipHeaders: []string{"x-skip"}, Timelines: true,
		StallAfter: 10 * time.Second, CloseDelay: 5 * time.Second,
		MaxStreams: 100, MaxFrameBytes: 1 << 20, MaxHeldBytes: 1 << 24, MaxBodyRate: 1 << 24, MaxMemory: 1 << 30,
	})
	sink.Paused(time.Second)

	grpc, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	web, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	go server.Serve(grpc)
	go http.Serve(web, sink.Handler())
	log.Printf("grpc=%s metrics=%s ready=%t open=%d", grpc.Addr(), web.Addr(), server.Ready(), len(server.Open()))

	<-ctx.Done()
	server.Shutdown(context.Background())
	must(sink.Close(context.Background()))
	fmt.Println("requests:", server.Requests())
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
