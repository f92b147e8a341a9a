package mip

import (
	"bytes"
	"slices"
	"strings"
)

// fields are the parts of an MPS line. They share the line's memory.
type fields [][]byte

// splitFree appends the line's words to f, up to more than any record has.
func splitFree(f fields, line []byte) fields {
	for i := 0; i < len(line) && len(f) < 12; i++ {
		if line[i] <= ' ' {
			continue
		}
		from := i
		for i < len(line) && line[i] > ' ' {
			i++
		}
		f = append(f, line[from:i])
	}
	return f
}

// splitFixed returns the fields that are not blank, or nil if the line has text
// between the positions of the fixed format.
func splitFixed(line []byte) fields {
	var f fields
	end := 0
	for _, at := range [...][2]int{{1, 3}, {4, 12}, {14, 22}, {24, 36}, {39, 47}, {49, 61}, {72, 80}} {
		from, to := min(at[0], len(line)), min(at[1], len(line))
		if len(bytes.TrimSpace(line[end:from])) > 0 {
			return nil
		}
		// The last field is a punched card's serial number.
		if field := bytes.TrimSpace(line[from:to]); len(field) > 0 && at[0] != 72 {
			f = append(f, field)
		}
		end = to
	}
	return f
}

// uncommented drops a comment, which can start at the third field or later.
func (f fields) uncommented() fields {
	head := min(2, len(f))
	if k := slices.IndexFunc(f[head:], func(field []byte) bool { return field[0] == '$' || field[0] == '*' }); k >= 0 {
		return f[:head+k]
	}
	return f
}

// is reports whether field k is the keyword, in any letter case.
func (f fields) is(k int, keyword string) bool {
	return k < len(f) && len(f[k]) == len(keyword) && strings.EqualFold(string(f[k]), keyword)
}
