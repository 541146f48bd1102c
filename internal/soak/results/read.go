package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ssetap/ssetap/internal/units"
)

// Results is a folder, read back.
type Results struct {
	Dir string
	Summary
	Env            map[string]string
	Samples        []Sample
	GatewaySamples []Sample
}

// Read needs only summary.json. One without a version is taken as written by semantic-router's harness.
func Read(dir string) (*Results, error) {
	r := &Results{Dir: dir, Env: map[string]string{}}
	path := filepath.Join(dir, summaryFile)
	data, err := readFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s is not a results folder: %w", dir, err)
	}
	err = json.Unmarshal(data, &r.Summary)
	switch {
	case r.Version > Version:
		return nil, fmt.Errorf("%s has format version %d, and this ssesoak reads up to %d", path, r.Version, Version)
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", path, err)
	case r.StartedAt.IsZero():
		return nil, fmt.Errorf("%s is not a soak summary: it has no started_at", path)
	}
	if r.Ramp != nil {
		r.Ramp = NewRamp(r.Rounds) // Not all stored results say where the objective was missed.
	}

	data, err = readFile(filepath.Join(dir, envFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for line := range strings.Lines(string(data)) {
		if key, value, found := strings.Cut(strings.TrimSpace(line), "="); found {
			r.Env[key] = value
		}
	}

	r.Samples, err = readSamples(filepath.Join(dir, samplesFile))
	if err != nil {
		return nil, err
	}
	r.GatewaySamples, err = readSamples(filepath.Join(dir, Gateway.file(samplesFile)))
	if err != nil {
		return nil, err
	}
	return r, nil
}

func readSamples(path string) (samples []Sample, err error) {
	data, err := readFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		var s Sample
		// A killed run can leave its last line cut.
		if err := json.Unmarshal(line, &s); err == nil {
			samples = append(samples, s)
		} else if bytes.HasSuffix(line, []byte("\n")) && len(bytes.TrimSpace(line)) > 0 {
			return nil, fmt.Errorf("%s, line %d: %w", path, number, err)
		}
	}
	return samples, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, MaxLogBytes+1))
	if len(data) > MaxLogBytes {
		return nil, fmt.Errorf("%s is larger than %s", path, units.Bytes(MaxLogBytes))
	}
	return data, err
}
