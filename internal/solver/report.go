package solver

import (
	"io/fs"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/miptune/miptune/internal/run"
)

// A report is what a solver says of its own run, before any of it is checked.
type report struct {
	status            run.Status // empty if the solver gave none that we know
	objective, bound  *float64
	nodes, iterations int64
	work              float64
	columns, rows     *float64  // of the model as read; nil if not said
	solution          []float64 // nil if none
}

// text is a solver's output, or a file that it wrote.
type text string

// readText gives an empty text for a file that the solver didn't write.
func readText(dir fs.FS, name string) text {
	content, _ := fs.ReadFile(dir, name)
	return text(content)
}

// last returns the first group of the pattern's last match, or "". The pattern
// is matched against lines that hold its literal prefix, which keeps this quick.
func (t text) last(pattern string) string {
	re := regexp.MustCompile(pattern)
	prefix, _ := re.LiteralPrefix()
	found := ""
	for line := range strings.Lines(string(t)) {
		if !strings.Contains(line, prefix) {
			continue
		}
		if match := re.FindStringSubmatch(line); match != nil {
			found = strings.TrimSpace(match[1])
		}
	}
	return found
}

func (t text) number(pattern string) *float64 { return finite(t.last(pattern)) }

func (t text) count(pattern string) int64 { return int64(orZero(t.number(pattern))) }

// lineWith returns the first line in which re matches, or "".
func (t text) lineWith(re *regexp.Regexp) string {
	for line := range strings.Lines(string(t)) {
		if re.MatchString(line) {
			return strings.TrimSpace(line)
		}
	}
	return ""
}

// ending returns the last few lines as one, short enough for a message.
func (t text) ending() string {
	return strings.ToValidUTF8(strings.Join(strings.Fields(string(t[max(0, len(t)-300):])), " "), "")
}

// point reads lines of the form "x7 1.5"; columns that have none are zero.
func (t text) point(columns int) []float64 {
	x := make([]float64, columns)
	for line := range strings.Lines(string(t)) {
		if fields := strings.Fields(line); len(fields) >= 2 {
			assign(x, fields[0], fields[1])
		}
	}
	return x
}

// assign sets a column of x by the name that it has in modelFile. Other names
// belong to rows or to columns of the solver's own. A bad value becomes NaN.
func assign(x []float64, name, value string) {
	index, ours := strings.CutPrefix(name, "x")
	j, err := strconv.Atoi(index)
	if !ours || err != nil || j < 0 || j >= len(x) {
		return
	}
	if x[j], err = strconv.ParseFloat(value, 64); err != nil {
		x[j] = math.NaN()
	}
}

// finite parses a number, and gives nil for junk and for any solver's infinity.
func finite(s string) *float64 {
	x, err := strconv.ParseFloat(s, 64)
	if err != nil || !(math.Abs(x) < 1e20) {
		return nil
	}
	return &x
}

func orZero(x *float64) float64 {
	if x == nil {
		return 0
	}
	return *x
}

// A phrase is part of the words in which a solver gives a status.
type phrase struct {
	words  string
	status run.Status
}

// statusOf returns the status of the first phrase that said contains.
func statusOf(said string, phrases ...phrase) run.Status {
	for _, p := range phrases {
		if strings.Contains(strings.ToLower(said), p.words) {
			return p.status
		}
	}
	return ""
}

// usualPhrases are those that most solvers share. "Infeasible or unbounded"
// counts as unbounded, so the order matters.
var usualPhrases = []phrase{
	{"time limit", run.Timeout},
	{"solution limit", run.Feasible},
	{"unbounded", run.Unbounded},
	{"optimal", run.Optimal},
	{"gap limit", run.Optimal},
	{"infeasible", run.Infeasible},
}
