package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// The files of a folder.
const (
	summaryFile  = "summary.json"
	benchFile    = "summary.bench"
	envFile      = "run-env.txt"
	samplesFile  = "timeseries.json"
	requestsFile = "requests.jsonl"
	profilesDir  = "profiles"
	gatewayDir   = "gateway" // It has the same files, for the process of the gateway under test.
	ReportFile   = "report.html"
)

// MaxLogBytes bounds timeseries.json, and requests.jsonl too.
const MaxLogBytes = 256 << 20

// Folder writes results as they come, so that they outlive the process however it ends.
// It keeps its first write error for Close, since a full disk should not stop the measuring.
type Folder struct {
	dir       string
	overwrite bool

	mu   sync.Mutex
	logs map[string]*lineLog
	err  error
}

type lineLog struct {
	file    *os.File
	written int
}

// NewFolder touches nothing until Create, so that a soak that cannot start leaves no trace.
// Earlier results in dir are an error, unless they are to be overwritten.
func NewFolder(dir string, overwrite bool) (*Folder, error) {
	if _, err := os.Stat(filepath.Join(dir, summaryFile)); err == nil && !overwrite {
		return nil, fmt.Errorf("%s already holds results: name another --out, or pass --overwrite", dir)
	}
	return &Folder{dir: dir, overwrite: overwrite, logs: map[string]*lineLog{}}, nil
}

// Create makes the folder. When overwriting, it removes only the files that a soak writes.
func (f *Folder) Create() error {
	if err := os.MkdirAll(f.dir, 0o755); err != nil {
		return fmt.Errorf("making the results folder: %w", err)
	}
	if f.overwrite {
		for _, pattern := range []string{
			summaryFile, benchFile, requestsFile, ReportFile, profilesDir + "/heap-*.pb.gz",
			Gateway.file(benchFile), Gateway.file(samplesFile), Gateway.file(profilesDir + "/heap-*.pb.gz"),
		} {
			names, _ := fs.Glob(os.DirFS(f.dir), pattern) // The patterns are valid.
			for _, name := range names {
				f.keep(os.Remove(filepath.Join(f.dir, name)))
			}
		}
	}
	if err := os.WriteFile(filepath.Join(f.dir, samplesFile), nil, 0o644); err != nil {
		return fmt.Errorf("making the results folder: %w", err)
	}
	return nil
}

// WriteSummary replaces summary.json and summary.bench.
func (f *Folder) WriteSummary(s *Summary) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(s); err != nil {
		f.keep(err)
		return
	}
	f.replace(summaryFile, []byte(text.String()))
	f.replace(benchFile, s.bench(Tap))
	if s.Plan.GatewayMetricsURL != "" {
		f.replace(Gateway.file(benchFile), s.bench(Gateway))
	}
}

// WriteEnv writes run-env.txt.
func (f *Folder) WriteEnv(env map[string]string) {
	var text []byte
	for _, key := range slices.Sorted(maps.Keys(env)) {
		text = fmt.Appendf(text, "%s=%s\n", key, strings.Join(strings.Fields(env[key]), " "))
	}
	f.replace(envFile, text)
}

// WriteProfile keeps a heap profile from the start or the end of a phase.
func (f *Folder) WriteProfile(of Process, phase, edge string, profile []byte) {
	name := fmt.Sprintf("heap-%s-%s-%s.pb.gz", phase, edge, time.Now().UTC().Format("20060102-150405"))
	f.replace(of.file(profilesDir+"/"+name), profile)
}

// AddSample appends to timeseries.json, and reports whether there was room.
func (f *Folder) AddSample(of Process, s Sample) bool { return f.add(of.file(samplesFile), s) }

// AddRequest appends to requests.jsonl, and reports whether there was room.
func (f *Folder) AddRequest(request any) bool { return f.add(requestsFile, request) }

func (f *Folder) add(name string, value any) (room bool) {
	line, err := json.Marshal(value)
	defer func() { f.keep(err) }()
	if err != nil {
		return true
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	log := f.logs[name]
	if log == nil {
		log = &lineLog{}
		log.file, err = os.Create(f.place(name))
		if err != nil {
			return true
		}
		f.logs[name] = log
	}
	log.written += len(line) + 1
	if log.written > MaxLogBytes {
		return false
	}
	_, err = log.file.Write(append(line, '\n'))
	return true
}

// place returns the path of a file, and makes the subfolder that it is in.
func (f *Folder) place(name string) string {
	parent := f.dir
	parts := strings.Split(name, "/")
	for _, part := range parts[:len(parts)-1] {
		parent = filepath.Join(parent, part)
		_ = os.Mkdir(parent, 0o755) // Unless it is there already, writing the file reports the cause.
	}
	return filepath.Join(f.dir, name)
}

// replace never leaves half a file.
func (f *Folder) replace(name string, data []byte) {
	path := f.place(name)
	err := os.WriteFile(path+".tmp", data, 0o644)
	if err == nil {
		err = os.Rename(path+".tmp", path)
	}
	f.keep(err)
}

func (f *Folder) keep(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err == nil && err != nil {
		f.err = fmt.Errorf("writing the results: %w", err)
	}
}

// Close returns the first write error.
func (f *Folder) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, log := range f.logs {
		f.err = errors.Join(f.err, log.file.Close())
	}
	return f.err
}
