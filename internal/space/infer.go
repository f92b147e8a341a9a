package space

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

// Infer returns a space that holds the settings of recorded runs. A parameter's
// default is the value called "default" if there is one, and otherwise its value
// in the first run, where an absent one is called "unset".
func Infer(names []string, runs []Config) (*Space, error) {
	var parameters []Parameter
	for _, name := range names {
		p := Parameter{Name: name, Kind: Categorical, Default: cmp.Or(runs[0][name], "unset")}
		seen := map[string]bool{"": true, p.Default: true}
		p.Values = []string{p.Default}
		for _, run := range runs {
			if value := run[name]; !seen[value] {
				seen[value], p.Values = true, append(p.Values, value)
			}
		}
		if seen["default"] {
			p.Default = "default"
		}
		parameters = append(parameters, p.ordered())
	}
	return New(parameters)
}

// ordered makes a list of numbers an ordinal, or a range if it is long.
func (p Parameter) ordered() Parameter {
	const longest = 12
	numbers, whole := map[string]float64{}, true
	for _, value := range p.Values {
		x, err := strconv.ParseFloat(value, 64)
		if err != nil || math.IsInf(x, 0) || math.IsNaN(x) {
			return p
		}
		numbers[value], whole = x, whole && x == math.Trunc(x)
	}
	slices.SortFunc(p.Values, func(a, b string) int { return cmp.Compare(numbers[a], numbers[b]) })
	p.Values = slices.CompactFunc(p.Values, func(a, b string) bool { return numbers[a] == numbers[b] })
	if p.Kind = Ordinal; len(p.Values) <= longest {
		return p
	}
	p.Kind, p.Low, p.High = Real, numbers[p.Values[0]], numbers[p.Values[len(p.Values)-1]]
	p.Values, p.Log = nil, p.Low > 0 && p.High >= 100*p.Low
	if whole {
		p.Kind = Integer
	}
	return p
}
