package capture

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"iter"
	"regexp"
)

// maxArchiveBytes limits a recording, which is read whole.
const maxArchiveBytes = 256 << 20

// format is one layout of an archive.
type format struct {
	name  string
	start *regexp.Regexp
	read  func(content []byte) ([]*Response, error)
}

var formats = []format{
	{
		"HAR file", regexp.MustCompile(`^(?:\s*(?://|#)[^\n]*\n)*\s*\{(?:\s*//[^\n]*\n)*\s*"log"\s*:\s*\{`),
		readHAR,
	},
	{
		"cassette", regexp.MustCompile(`^\s*\{\s*(?:"(?:version|recorded_with)"\s*:[^,\n]+,\s*)?` +
			`"(?:http_)?interactions"\s*:`),
		cassetteReader(parseJSON),
	},
	{
		"cassette", regexp.MustCompile(`^(?:(?:#|%YAML|---|version:|recorded_with:)[^\n]*\n|[ \t]*\r?\n)*` +
			`(?:http_)?interactions:`),
		cassetteReader(parseYAML),
	},
	{"httpmock recording", regexp.MustCompile(`^(?:(?:#|---)[^\n]*\n|[ \t]*\r?\n)*when:`), readHTTPMock},
	{"httprr trace", regexp.MustCompile(`^httprr trace v1`), readHTTPRR},
}

// openArchive returns the responses of a recording, which may be gzipped, and nil for any other input.
func openArchive(in *bufio.Reader) iter.Seq2[*Response, error] {
	zipped := peek(in, gzipStart) != nil
	start := in
	if zipped {
		start = asUTF8(gunzip(&peeker{in: in}))
	}
	for _, f := range formats {
		if peek(start, f.start) == nil {
			continue
		}
		if zipped {
			return f.responses(asUTF8(gunzip(in)))
		}
		return f.responses(in)
	}
	return nil
}

func gunzip(in io.Reader) io.Reader {
	reader, err := gzip.NewReader(in)
	if err != nil {
		return failing{err}
	}
	return reader
}

// failing is a reader that has nothing but an error.
type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

func (f format) responses(in io.Reader) iter.Seq2[*Response, error] {
	return func(yield func(*Response, error) bool) {
		responses, err := f.readAll(in)
		if err != nil {
			yield(nil, fmt.Errorf("this %s cannot be read: %w", f.name, err))
			return
		}
		for _, r := range responses {
			r.RequestID = "" // An archive's responses are a provider's, whose ids may name an account.
			if !yield(r, nil) {
				return
			}
		}
	}
}

func (f format) readAll(in io.Reader) ([]*Response, error) {
	content, err := io.ReadAll(io.LimitReader(in, maxArchiveBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxArchiveBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", maxArchiveBytes>>20)
	}
	return f.read(content)
}

// setSavedBody attaches a body from an archive. After its bytes, every read returns end.
func (r *Response) setSavedBody(body io.Reader, end error) {
	r.setBody(bufio.NewReaderSize(io.MultiReader(body, failing{end}), maxPeekBytes))
}
