package space

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Kind is the type of a parameter's values.
type Kind string

// The kinds. The first two list their Values; the others span Low to High.
const (
	Categorical Kind = "categorical"
	Ordinal     Kind = "ordinal"
	Integer     Kind = "integer"
	Real        Kind = "real"
)

// Parameter is one setting and the values that it may take.
type Parameter struct {
	Name    string   `json:"name"`
	Kind    Kind     `json:"kind"`
	Values  []string `json:"values,omitempty"`
	Low     float64  `json:"low,omitempty"`
	High    float64  `json:"high,omitempty"`
	Log     bool     `json:"log,omitempty"`
	Default string   `json:"default"`
	Help    string   `json:"help,omitempty"`
	// Condition says when the parameter is active, as in "cuts in {root, all}".
	// Empty means always.
	Condition string `json:"condition,omitempty"`
	// Switch is the text that irace puts before the value on a command line.
	Switch string `json:"switch,omitempty"`
}

const (
	maxLevels = 7
	maxValues = 10_000
)

func (p Parameter) listed() bool { return p.Kind == Categorical || p.Kind == Ordinal }

// Levels returns the parameter's Values, or at most seven well-spread numbers
// in order. The default is always among them.
func (p Parameter) Levels() []string {
	if p.listed() {
		return slices.Clone(p.Values)
	}
	var levels []string
	if p.Kind == Integer && p.High-p.Low < maxLevels {
		for i := range int(p.High-p.Low) + 1 {
			levels = append(levels, p.format(p.Low+float64(i)))
		}
		return slices.Compact(levels)
	}
	const last = maxLevels - 1
	for i := range maxLevels {
		levels = append(levels, p.at(float64(i)/last))
	}
	if !slices.Contains(levels, p.Default) { // it displaces its nearest level, but never a bound
		levels[min(max(int(math.Round(p.Unit(p.Default)*last)), 1), last-1)] = p.Default
	}
	slices.SortFunc(levels, func(a, b string) int { return cmp.Compare(number(a), number(b)) })
	return slices.Compact(levels)
}

// Unit returns the position of value in [0, 1], on the parameter's own scale.
func (p Parameter) Unit(value string) float64 {
	var u float64
	switch {
	case p.listed():
		u = float64(slices.Index(p.Values, value)) / float64(len(p.Values)-1)
	case p.Log:
		u = (math.Log(number(value)) - math.Log(p.Low)) / (math.Log(p.High) - math.Log(p.Low))
	default:
		u = (number(value) - p.Low) / (p.High - p.Low)
	}
	if math.IsNaN(u) { // a domain of one value
		return 0
	}
	return min(max(u, 0), 1)
}

// Draw returns a value that is uniform on the parameter's own scale.
func (p Parameter) Draw(rng *rand.Rand) string {
	if p.listed() {
		return p.Values[rng.IntN(len(p.Values))]
	}
	if p.Kind == Integer { // the bounds get a whole share, like every other integer
		return p.format(p.clamp(math.Round(p.between(p.Low-0.5, p.High+0.5, rng.Float64()))))
	}
	return p.at(rng.Float64())
}

// at is the inverse of Unit for a range. Reals keep three significant digits,
// or more where the range is too narrow for three to tell its values apart.
func (p Parameter) at(u float64) string {
	x := p.between(p.Low, p.High, u)
	switch {
	case u == 0 || p.Low == p.High:
		x = p.Low
	case u == 1:
		x = p.High
	case p.Kind == Integer:
		x = math.Round(x)
	default:
		narrow := max(0, int(math.Log10(max(-p.Low, p.High)/(p.High-p.Low))))
		x = number(strconv.FormatFloat(x, 'g', 3+narrow, 64))
	}
	return p.format(p.clamp(x))
}

func (p Parameter) between(low, high, u float64) float64 {
	if p.Log {
		return math.Exp(math.Log(low)*(1-u) + math.Log(high)*u)
	}
	return low*(1-u) + high*u
}

func (p Parameter) clamp(x float64) float64 { return min(max(x, p.Low), p.High) }

func (p Parameter) format(x float64) string {
	switch {
	case x == 0: // never "-0"
		return "0"
	case p.Kind == Integer:
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return fmt.Sprint(x)
}

// number is NaN for anything but a finite number.
func number(text string) float64 {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsInf(x, 0) {
		return math.NaN()
	}
	return x
}

func isNumber(text string) bool { return !math.IsNaN(number(text)) }

var booleans = map[string]bool{
	"true": true, "on": true, "yes": true, "1": true,
	"false": false, "off": false, "no": false, "0": false,
}

// canonical returns the parameter's own spelling of value, if it takes it.
func (p Parameter) canonical(value string) (string, bool) {
	if slices.Contains(p.Values, value) {
		return value, true
	}
	value = strings.TrimSpace(value)
	x := number(value)
	if !p.listed() {
		return p.format(x), x >= p.Low && x <= p.High && (p.Kind == Real || x == math.Trunc(x))
	}
	truth, boolean := booleans[strings.ToLower(value)]
	var alike, synonyms []string
	for _, v := range p.Values {
		if strings.EqualFold(v, value) || number(v) == x {
			alike = append(alike, v)
		}
		// Beside other numbers, 0 and 1 are counts or codes, not truth values.
		if t, ok := booleans[strings.ToLower(v)]; ok && boolean && t == truth &&
			(len(p.Values) <= 2 || !isNumber(v) && !isNumber(value)) {
			synonyms = append(synonyms, v)
		}
	}
	for _, matches := range [][]string{alike, synonyms} {
		if len(matches) == 1 {
			return matches[0], true
		}
	}
	return "", false
}

// domain is the set or range in PCS.
func (p Parameter) domain() string {
	if p.listed() {
		return formatSet(p.Values)
	}
	return "[" + p.format(p.Low) + ", " + p.format(p.High) + "]"
}

func (p Parameter) refuse(value string) error {
	what := map[Kind]string{Integer: "a whole number in", Real: "a number in", Categorical: "one of", Ordinal: "one of"}
	return fmt.Errorf("%s cannot be %q: use %s %s", p.Name, value, what[p.Kind], p.domain())
}

// validated returns the parameter with its default spelt canonically.
func (p Parameter) validated() (Parameter, error) {
	if err := p.checkDomain(); err != nil {
		return p, fmt.Errorf("parameter %q: %w", p.Name, err)
	}
	value, ok := p.canonical(p.Default)
	if !ok {
		return p, fmt.Errorf("the default of %w", p.refuse(p.Default))
	}
	p.Default, p.Values = value, slices.Clone(p.Values)
	return p, nil
}

func (p Parameter) checkDomain() error {
	switch {
	case strings.TrimSpace(p.Name) == "":
		return errors.New("give it a name")
	case strings.ContainsFunc(p.Name+p.Switch+strings.Join(p.Values, ""), unicode.IsControl):
		return errors.New("remove the control character from its name or values")
	case p.listed() && (len(p.Values) == 0 || len(p.Values) > maxValues):
		return fmt.Errorf("list between 1 and %d values", maxValues)
	case p.listed() && len(slices.Compact(slices.Sorted(slices.Values(p.Values)))) < len(p.Values):
		return errors.New("a value is listed twice: remove one")
	case p.listed() && p.Log:
		return errors.New("only a range can have a log scale: remove it")
	case p.listed():
		return nil
	case p.Kind != Integer && p.Kind != Real:
		return fmt.Errorf("unknown kind %q: use categorical, ordinal, integer or real", p.Kind)
	case len(p.Values) > 0:
		return errors.New("an integer or real takes a range, not a list of values")
	case !(p.Low <= p.High) || math.IsInf(p.High-p.Low, 0) || math.IsInf(p.Low, 0):
		return errors.New("give the range as two finite numbers, the lower first")
	case p.Kind == Integer && (p.Low != math.Trunc(p.Low) || p.High != math.Trunc(p.High)):
		return errors.New("give an integer range whole bounds")
	case p.Log && p.Low <= 0:
		return errors.New("a log scale needs a lower bound above 0: raise it, or drop the log scale")
	}
	return nil
}

// withDefault returns the parameter with a new default and a domain that holds it.
func (p Parameter) withDefault(value string) (Parameter, error) {
	x := number(strings.TrimSpace(value))
	switch _, ok := p.canonical(value); {
	case ok:
	case p.listed():
		at := len(p.Values)
		if larger := slices.IndexFunc(p.Values, func(v string) bool { return number(v) > x }); larger >= 0 {
			at = larger
		}
		p.Values = slices.Insert(slices.Clone(p.Values), at, value)
	case math.IsNaN(x) || p.Kind == Integer && x != math.Trunc(x):
		return p, p.refuse(value)
	case p.Log && x <= 0: // off the scale, and usually a code such as "never": list it beside the levels
		p.Kind, p.Values = Ordinal, append([]string{p.format(x)}, p.Levels()...)
		p.Low, p.High, p.Log = 0, 0, false
	default:
		p.Low, p.High = min(p.Low, x), max(p.High, x)
	}
	p.Default = value
	return p, nil
}
