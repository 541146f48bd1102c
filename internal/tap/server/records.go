package server

import (
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// records is where the records go.
type records struct {
	writer io.Writer // Nil if there are none.
	name   string

	mu   sync.Mutex // It keeps the file from changing in the middle of a line.
	file *os.File   // Nil unless they go to a file.
	// isTorn reports that the file does not end in a line break, since a crash or a full disk cut its last line.
	isTorn bool
	// canRotate reports that it is a regular file. A write to any other kind may block, with mu held.
	canRotate bool
}

func openRecords(name string, stdout io.Writer) (*records, error) {
	switch name {
	case "":
		return &records{}, nil
	case "-":
		return &records{writer: stdout}, nil
	}
	r := &records{name: name}
	r.writer = r
	if err := r.open(); err != nil {
		return nil, fmt.Errorf("--records: %w", err)
	}
	info, err := r.file.Stat()
	r.canRotate = err == nil && info.Mode().IsRegular()
	return r, nil
}

// open opens the file by its name, and keeps the one before if it cannot.
func (r *records) open() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	mode := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(r.name); err == nil && info.Mode().Type() == fs.ModeNamedPipe {
		mode = os.O_RDWR // To open a FIFO only for writing waits for its reader.
	}
	file, err := os.OpenFile(r.name, mode, 0o640) // Records may name tenants and users, so others must not read them.
	if err != nil {
		return err
	}
	r.close()
	r.file, r.isTorn = file, endsInTornLine(r.name)
	return nil
}

// endsInTornLine reports false for a file that cannot be read, since the tap may have only the right to write.
func endsInTornLine(name string) bool {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	var last [1]byte
	_, err = file.ReadAt(last[:], info.Size()-1)
	return err == nil && last[0] != '\n'
}

// Write takes one line, which never shares a line of the file with a torn one.
func (r *records) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isTorn {
		if _, err := r.file.WriteString("\n"); err != nil {
			return 0, err
		}
		r.isTorn = false
	}
	return r.file.Write(line)
}

// close takes no lock, so that it also ends a write that is blocked.
func (r *records) close() {
	if r.file != nil {
		_ = r.file.Close()
	}
}

// reopenOnHangup makes SIGHUP reopen the file, as logrotate expects. With no such file the signal does nothing.
func (r *records) reopenOnHangup(log *slog.Logger) (stop func()) {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	var reopening sync.WaitGroup
	reopening.Go(func() {
		for range hangups {
			if !r.canRotate {
				continue
			}
			if err := r.open(); err != nil {
				log.Error("cannot reopen the records; they still go to the previous file", "error", err)
			} else {
				log.Info("reopened the records", "file", r.name)
			}
		}
	})
	return func() {
		signal.Stop(hangups)
		close(hangups)
		reopening.Wait()
	}
}
