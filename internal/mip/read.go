package mip

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Input beyond these limits is refused.
const (
	MaxLine  = 128 << 20 // bytes in one line
	MaxBytes = 4<<30 - 1 // bytes once decompressed
	MaxParts = 100e6     // columns, rows and coefficients together
)

var formats = map[string]func(*lines, *builder) error{".mps": readMPS, ".lp": readLP}

var decompressors = map[string]func(io.Reader) (io.Reader, error){
	".gz":  func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
	".bz2": func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }, //nolint:unparam // the table sets the signature
	// With a concurrency of one the decoder starts no goroutine, and needs no closing.
	".zst": func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
}

func suffixes(name string) (format, compression string) {
	name = strings.ToLower(name)
	if last := filepath.Ext(name); decompressors[last] != nil {
		compression = last
	}
	return filepath.Ext(strings.TrimSuffix(name, compression)), compression
}

// IsModel reports whether a file's name ends in .mps or .lp, in any letter
// case, and then optionally in .gz, .bz2 or .zst.
func IsModel(name string) bool {
	format, _ := suffixes(name)
	return formats[format] != nil
}

// ReadFile reads the model at path. Any error is an *Error.
func ReadFile(path string) (*Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, locate(err, path, 0)
	}
	defer func() { _ = f.Close() }()
	return Read(path, f)
}

// Read reads a model in the format and compression that name's suffixes give.
// Any error is an *Error.
func Read(name string, r io.Reader) (*Model, error) {
	return read(name, r, limits{MaxLine, MaxBytes, MaxParts})
}

type limits struct {
	line  int
	bytes int64
	parts int
}

func read(name string, r io.Reader, most limits) (*Model, error) {
	if !IsModel(name) {
		return nil, locate(fault("give a file whose name ends in .mps or .lp, optionally followed by .gz, .bz2 or .zst",
			"the name does not say which format this is"), name, 0)
	}
	format, compression := suffixes(name)
	if decompress := decompressors[compression]; decompress != nil {
		var err error
		if r, err = decompress(r); err != nil {
			return nil, locate(err, name, 0)
		}
	}
	b := newBuilder()
	in := newLines(r, b, most)
	err := formats[format](in, b)
	if err == nil {
		// A compressed file's checksum comes last.
		for in.next() {
		}
	}
	if in.err != nil {
		err = in.err // it cut the text short, so it is the cause of any other
	} else if in.size == 0 {
		err = fault(exportAgain, "the file is empty")
	}
	if err != nil {
		return nil, locate(err, name, in.number)
	}
	m, err := b.finish()
	if err != nil {
		return nil, locate(err, name, 0)
	}
	return m, nil
}

// lines yields a file's lines, and stops when the file or the model that is
// built from it passes a limit.
type lines struct {
	text   []byte // valid until the next call of next
	number int
	size   int64
	err    error

	scanner *bufio.Scanner
	built   *builder
	most    limits
}

func newLines(r io.Reader, built *builder, most limits) *lines {
	scanner := bufio.NewScanner(filler{transform.NewReader(r, unicode.BOMOverride(transform.Nop))})
	scanner.Buffer(make([]byte, min(64<<10, most.line)), most.line)
	scanner.Split(scanLines)
	return &lines{scanner: scanner, built: built, most: most}
}

// filler fills each buffer. The scanner searches a line afresh after every read, so
// small reads would make a long line take quadratic time.
type filler struct{ io.Reader }

func (f filler) Read(p []byte) (n int, err error) {
	for more := 0; n < len(p) && err == nil; n += more {
		more, err = f.Reader.Read(p[n:])
	}
	return n, err
}

// scanLines also ends a line at a lone carriage return.
func scanLines(data []byte, atEOF bool) (int, []byte, error) {
	line, _, _ := bytes.Cut(data, []byte("\n"))
	if i := bytes.IndexByte(line, '\r'); i >= 0 && i+1 < len(line) {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func (in *lines) next() bool {
	if in.err != nil {
		return false
	}
	more := in.scanner.Scan()
	if in.text = in.scanner.Bytes(); more {
		in.number++
		in.size += int64(len(in.text)) + 1
	}
	const smaller = "tune on smaller models of the same kind"
	switch err := in.scanner.Err(); {
	case err != nil && errors.Is(err, bufio.ErrTooLong):
		in.number++
		in.err = fault("break it into shorter lines", "the line is longer than the limit of %d bytes", in.most.line)
	case err != nil:
		in.err = err
	case in.size > in.most.bytes:
		in.err = fault(smaller, "the text is longer than the limit of %d bytes", in.most.bytes)
	case in.built.parts() > in.most.parts:
		in.err = fault(smaller, "the model passes the limit of %d columns, rows and coefficients", in.most.parts)
	}
	return more && in.err == nil
}

// Error says why a file cannot be read as a model, and what to do about it.
type Error struct {
	File          string
	Line          int // 0 if the fault is not on one line
	Cause, Remedy string
	err           error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %s; %s", e.File, e.Cause, e.Remedy)
	}
	return fmt.Sprintf("%s:%d: %s; %s", e.File, e.Line, e.Cause, e.Remedy)
}

// Unwrap returns the file system's or the decompressor's error, if any.
func (e *Error) Unwrap() error { return e.err }

const (
	exportAgain = "export or copy the model again"
	reformulate = "export a model that states this with linear or quadratic constraints"
)

// fault is an error in a model's text, which locate completes.
func fault(remedy, cause string, args ...any) error {
	return &Error{Cause: fmt.Sprintf(cause, args...), Remedy: remedy}
}

func locate(err error, file string, line int) error {
	if e, ok := errors.AsType[*Error](err); ok {
		e.File, e.Line = file, line
		return e
	}
	e := &Error{File: file, Line: line, err: err}
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		e.Cause, e.Remedy = path.Err.Error(), "give the path of a model file that you can read"
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		e.Cause, e.Remedy = "the compressed file is empty or truncated", exportAgain
	} else {
		e.Cause, e.Remedy = fmt.Sprintf("the file cannot be unpacked (%v)", err), "check that its suffix names its compression, or "+exportAgain
	}
	return e
}

// quote makes text from a file safe and short enough for a message.
func quote(text []byte) string { return fmt.Sprintf("%.60q", text) }
