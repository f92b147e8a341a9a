package space

import (
	"math"
	"slices"
)

// expr is a condition or a forbidden clause, bound to the slots of one space.
//
// Every expression is a number: 1 is true, 0 is false, and NaN is unknown,
// which is what an inactive parameter gives. Logic is three-valued, as in R,
// and a clause holds only when it is known to be true.
type expr struct {
	op     string // one of the leaves below, or a key of operators
	args   []*expr
	slot   int      // the parameter that a leaf reads
	values []string // among: the values that make it true
	number float64  // constant: its value; among: the result for an inactive parameter
}

// The leaves, and the one operator that compares text.
const (
	constant = "constant"
	variable = "variable"
	among    = "among"
	same     = "same"
)

// inactive fills the slot of a parameter whose condition does not hold. No
// value can equal it, since values hold no control characters.
const inactive = "\x00"

var unknown = math.NaN()

func (e *expr) holds(slots []string) bool { return isTrue(e.eval(slots)) }

func (e *expr) eval(slots []string) float64 {
	switch e.op {
	case among:
		if slots[e.slot] == inactive {
			return e.number
		}
		return truth(slices.Contains(e.values, slots[e.slot]))
	case constant:
		return e.number
	case variable:
		return number(slots[e.slot])
	case same:
		a, b := slots[e.args[0].slot], slots[e.args[1].slot]
		if a == inactive || b == inactive {
			return unknown
		}
		return truth(a == b)
	}
	var x [2]float64
	for i, arg := range e.args {
		x[i] = arg.eval(slots)
	}
	return operators[e.op](x[0], x[1])
}

// reads lists the slots that the expression depends on. It accepts nil.
func (e *expr) reads() []int {
	var slots []int
	var visit func(*expr)
	visit = func(e *expr) {
		if e.op == among || e.op == variable {
			slots = append(slots, e.slot)
		}
		for _, arg := range e.args {
			visit(arg)
		}
	}
	if e != nil {
		visit(e)
	}
	slices.Sort(slots)
	return slices.Compact(slots)
}

var operators = map[string]func(a, b float64) float64{
	"&&": and,
	"||": func(a, b float64) float64 { return not(and(not(a), not(b))) },
	"!":  unary(not),
	"==": comparison(func(a, b float64) bool { return a == b }),
	"!=": comparison(func(a, b float64) bool { return a != b }),
	"<":  comparison(func(a, b float64) bool { return a < b }),
	"<=": comparison(func(a, b float64) bool { return a <= b }),
	">":  comparison(func(a, b float64) bool { return a > b }),
	">=": comparison(func(a, b float64) bool { return a >= b }),
	"+":  func(a, b float64) float64 { return a + b },
	"-":  func(a, b float64) float64 { return a - b },
	"*":  func(a, b float64) float64 { return a * b },
	"/":  func(a, b float64) float64 { return a / b },
	"%%": func(a, b float64) float64 { return a - b*math.Floor(a/b) },
	"^":  math.Pow,

	"min": math.Min, "max": math.Max,
	"abs": unary(math.Abs), "round": unary(math.RoundToEven), "trunc": unary(math.Trunc),
	"floor": unary(math.Floor), "ceiling": unary(math.Ceil),
}

func unary(f func(float64) float64) func(a, b float64) float64 {
	return func(a, _ float64) float64 { return f(a) }
}

func comparison(f func(a, b float64) bool) func(a, b float64) float64 {
	return func(a, b float64) float64 {
		if math.IsNaN(a) || math.IsNaN(b) {
			return unknown
		}
		return truth(f(a, b))
	}
}

func and(a, b float64) float64 {
	switch {
	case a == 0 || b == 0:
		return 0
	case isTrue(a) && isTrue(b):
		return 1
	}
	return unknown
}

func not(a float64) float64 {
	if math.IsNaN(a) {
		return unknown
	}
	return truth(a == 0)
}

func isTrue(x float64) bool { return x != 0 && !math.IsNaN(x) }

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
