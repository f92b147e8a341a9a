package mip

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// huge is the magnitude from which solvers take a number to be infinite.
const huge = 1e20

// parseBound reads a number that may be infinite.
func parseBound(text []byte) (float64, error) {
	v, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		// Fortran writes exponents with D.
		v, err = strconv.ParseFloat(strings.Replace(strings.ToLower(string(text)), "d", "e", 1), 64)
	}
	if err != nil && !errors.Is(err, strconv.ErrRange) || math.IsNaN(v) {
		return 0, fault("write numbers like 1250.5 or 1.2505e3", "%s is not a number", quote(text))
	}
	if math.Abs(v) >= huge {
		return math.Copysign(inf, v), nil
	}
	return v, nil
}

// parseCoefficient reads a finite number.
func parseCoefficient(text []byte) (float64, error) {
	v, err := parseBound(text)
	if math.IsInf(v, 0) {
		return 0, fault("keep coefficients below 1e20", "solvers take the coefficient %s to be infinite", quote(text))
	}
	return v, err
}

// relation is how a row or column compares with a number: '<', '>' or '='.
type relation byte

// limit applies the relation to v.
func (v *interval) limit(r relation, value float64) {
	if r != '<' {
		v.lower = value
	}
	if r != '>' {
		v.upper = value
	}
}
