package series

import (
	"io"
	"iter"
	"strconv"
	"strings"
)

// flushBytes is how much text is gathered for one write.
const flushBytes = 32 << 10

// textEncoder writes Prometheus's text format, or OpenMetrics 1.0. It renders a series' labels once for all its
// lines, which is most of what makes it cheaper than package expfmt.
type textEncoder struct {
	to          io.Writer
	openMetrics bool
	text        []byte
	current     distribution
	labels      []byte // Of the current series, each followed by a comma.
}

func (e *textEncoder) encode(f *Family, points iter.Seq[*point]) error {
	bounds := e.bounds(f)
	isFirst := true
	for p := range points {
		if isFirst {
			e.header(f)
			isFirst = false
		}
		e.labels = e.labels[:0]
		for _, c := range f.columns {
			e.labels = appendLabel(e.labels, c.name, p.value(c))
		}
		if f.Kind == KindHistogram {
			e.current.read(p.histogram)
			e.histogram(f.Name, bounds, &e.current)
		} else {
			e.begin(f.Name, "")
			e.text = append(e.appendFloat(e.text, p.number), '\n')
		}
		if len(e.text) < flushBytes {
			continue
		}
		if err := e.flush(); err != nil {
			return err
		}
	}
	return e.flush()
}

func (e *textEncoder) flush() error {
	_, err := e.to.Write(e.text)
	e.text = e.text[:0]
	return err
}

// header writes the help text as it is, which therefore must hold no quote, backslash or line break.
func (e *textEncoder) header(f *Family) {
	name := f.Name
	if e.openMetrics && f.Kind == KindCounter {
		name = strings.TrimSuffix(name, "_total")
	}
	e.text = append(e.text, "# HELP "+name+" "+f.Help+"\n# TYPE "+name+" "+string(f.Kind)+"\n"...)
}

// bounds returns the end of each bucket's labels.
func (e *textEncoder) bounds(f *Family) []string {
	if f.Buckets == nil {
		return nil
	}
	var ends []string
	for _, bound := range f.Buckets.bounds {
		ends = append(ends, `le="`+string(e.appendFloat(nil, bound))+`"} `)
	}
	return append(ends, `le="+Inf"} `)
}

// begin writes a line up to its value.
func (e *textEncoder) begin(name, suffix string) {
	e.text = append(append(e.text, name...), suffix...)
	if len(e.labels) > 0 {
		e.text = append(append(e.text, '{'), e.labels...)
		e.text[len(e.text)-1] = '}'
	}
	e.text = append(e.text, ' ')
}

func (e *textEncoder) histogram(name string, bounds []string, d *distribution) {
	var cumulative uint64
	for i, bound := range bounds {
		cumulative += d.classic[i]
		e.text = append(append(e.text, name...), "_bucket{"...)
		e.text = append(append(e.text, e.labels...), bound...)
		e.text = strconv.AppendUint(e.text, cumulative, 10)
		if e.openMetrics && d.exemplars[i] != nil {
			e.exemplar(d.exemplars[i])
		}
		e.text = append(e.text, '\n')
	}
	e.begin(name, "_sum")
	e.text = append(e.appendFloat(e.text, d.sum), '\n')
	e.begin(name, "_count")
	e.text = append(strconv.AppendUint(e.text, d.count, 10), '\n')
}

func (e *textEncoder) exemplar(x *exemplar) {
	e.text = append(e.text, " # {"...)
	for name, value := range x.labels {
		e.text = appendLabel(e.text, name, value)
	}
	e.text[len(e.text)-1] = '}'
	e.text = e.appendFloat(append(e.text, ' '), x.value)
	e.text = e.appendFloat(append(e.text, ' '), float64(x.unixNano)/1e9)
}

// appendFloat spells a number as package expfmt does. Prometheus 2 keeps that spelling in the label le.
func (e *textEncoder) appendFloat(text []byte, number float64) []byte {
	start := len(text)
	text = strconv.AppendFloat(text, number, 'g', -1, 64)
	if e.openMetrics && !strings.ContainsAny(string(text[start:]), ".eIN") {
		text = append(text, ".0"...)
	}
	return text
}

// appendLabel appends a label and a comma.
func appendLabel(text []byte, name, value string) []byte {
	text = append(append(text, name...), `="`...)
	for i := range len(value) {
		switch value[i] {
		case '\\', '"':
			text = append(text, '\\', value[i])
		case '\n':
			text = append(text, `\n`...)
		default:
			text = append(text, value[i])
		}
	}
	return append(text, `",`...)
}
