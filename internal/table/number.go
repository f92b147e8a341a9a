package table

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

var (
	numberStart = regexp.MustCompile(`^[-+]?\.?\d`)
	plainNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	// grouped is the whole part of a number with a mark between its thousands.
	grouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([ .,'’]\d{3})+$`)
	ungroup = strings.NewReplacer(" ", "", ".", "", ",", "", "'", "", "’", "")
)

// Missing reports whether a cell is empty or a usual way to say "no value".
func Missing(cell string) bool {
	return slices.Contains([]string{"", "-", "–", "?", "na", "n/a", "n/e", "#n/a", "nan", "null", "none"}, strings.ToLower(cell))
}

// IsNumber reports whether a cell is a finite number under either decimal mark.
func IsNumber(cell string) bool {
	_, point := parseNumber(cell, '.')
	_, comma := parseNumber(cell, ',')
	return point || comma
}

// Number reads a cell as a finite number, with a decimal point or comma. Where
// both readings are possible, as in 1,234, the rest of the table decides.
func (t *Table) Number(row Row, column int) (float64, error) {
	cell := row.Text(column)
	point, isPoint := parseNumber(cell, '.')
	if isPoint && t.separator == ',' && !strings.Contains(cell, ",") {
		return point, nil
	}
	comma, isComma := parseNumber(cell, ',')
	switch {
	case !isPoint && !isComma:
		return 0, t.Errorf(row, "%s is %.40q: write a number there, such as 12.5", t.Header[column], cell)
	case !isComma || isPoint && (point == comma || t.decimalMark() == '.'):
		return point, nil
	case !isPoint || t.decimalMark() == ',':
		return comma, nil
	}
	return 0, t.Errorf(row, "%s is %q, which may mean %v or %v: save the file with commas between cells, decimal points and no thousands marks",
		t.Header[column], cell, point, comma)
}

// findDecimalMark returns the mark that the table's unambiguous numbers agree on, or 0.
func (t *Table) findDecimalMark() byte {
	var points, commas bool
	for _, row := range t.Rows {
		for i := range row.Cells {
			_, point := parseNumber(row.Text(i), '.')
			_, comma := parseNumber(row.Text(i), ',')
			points, commas = points || point && !comma, commas || comma && !point
		}
	}
	switch {
	case points == commas:
		return 0
	case points:
		return '.'
	}
	return ','
}

func parseNumber(cell string, mark byte) (float64, bool) {
	cell = strings.ReplaceAll(norm.NFKC.String(cell), "−", "-")
	whole, fraction, found := strings.Cut(cell, string(mark))
	if grouped.MatchString(whole) {
		whole = ungroup.Replace(whole)
	} else if mark == ',' && strings.Contains(whole, ".") {
		return 0, false
	}
	if found {
		whole += "." + fraction
	}
	x, _ := strconv.ParseFloat(whole, 64)
	return x, plainNumber.MatchString(whole) && !math.IsInf(x, 0)
}
