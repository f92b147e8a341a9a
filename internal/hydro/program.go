package hydro

import (
	"fmt"
	"strings"
)

// program is a maximisation in the making. A column exists once it is named,
// and is continuous and non-negative unless stated otherwise.
type program struct {
	objective              sum
	rows, bounds, binaries strings.Builder
}

type term struct {
	factor float64
	column string
}

type sum []term

func (s sum) times(factor float64) sum {
	scaled := make(sum, len(s))
	for i, t := range s {
		scaled[i] = term{factor * t.factor, t.column}
	}
	return scaled
}

// String keeps lines short, as some LP readers demand.
func (s sum) String() string {
	var b strings.Builder
	for i, t := range s {
		if i > 0 && i%4 == 0 {
			b.WriteString("\n  ")
		}
		fmt.Fprintf(&b, " %+.4f %s", t.factor, t.column)
	}
	return b.String()
}

func (m *program) row(name string, left sum, sense string, right float64) {
	fmt.Fprintf(&m.rows, " %s:%s %s %.4f\n", name, left, sense, right)
}

func (m *program) bound(column string, low, high float64) {
	fmt.Fprintf(&m.bounds, " %.4f <= %s <= %.4f\n", low, column, high)
}

func (m *program) binary(column string) string {
	fmt.Fprintf(&m.binaries, " %s\n", column)
	return column
}

// text is the program in CPLEX LP format.
func (m *program) text(title string) string {
	return fmt.Sprintf("\\ %s\nMaximize\n revenue:%s\nSubject To\n%sBounds\n%sBinaries\n%sEnd\n",
		title, m.objective, &m.rows, &m.bounds, &m.binaries)
}
