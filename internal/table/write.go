package table

import (
	"encoding/csv"
	"io"
	"strings"
)

// Writer writes CSV in which a spreadsheet finds no formula.
type Writer struct{ csv *csv.Writer }

// NewWriter returns a Writer. Call Flush after the last row.
func NewWriter(w io.Writer) *Writer { return &Writer{csv.NewWriter(w)} }

// Write writes one row. A cell that could be a formula gets a leading
// apostrophe, which Read takes off again.
func (w *Writer) Write(cells []string) error {
	escaped := make([]string, len(cells))
	for i, cell := range cells {
		if escaped[i] = cell; needsEscape(cell) {
			escaped[i] = "'" + cell
		}
	}
	return w.csv.Write(escaped)
}

// Flush writes what is buffered, and returns the first error of any write.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

// needsEscape looks past apostrophes, so that a cell's own survive the round trip.
func needsEscape(cell string) bool {
	return strings.IndexAny(strings.TrimLeft(cell, "' "), "=+-@\t\r\n") == 0 && !plainNumber.MatchString(cell)
}

func unescape(cell string) string {
	if rest, ok := strings.CutPrefix(cell, "'"); ok && needsEscape(rest) {
		return rest
	}
	return cell
}
