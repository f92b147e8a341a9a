package mip

import (
	"bytes"
	"math"
	"strings"
)

// lpReader reads the CPLEX LP format.
type lpReader struct {
	lpScanner
	*builder
	section  lpSection
	binaries []bool // by column; applied last, as Bounds may follow Binaries
}

type lpSection int

const (
	lpNone lpSection = iota
	lpObjective
	lpConstraints
	lpBounds
	lpGenerals
	lpBinaries
	lpSemis
	lpSets
	lpUnsupported
	lpEnd
)

// senses says which words mean maximise.
var senses = map[string]bool{
	"min": false, "minimize": false, "minimise": false, "minimum": false,
	"max": true, "maximize": true, "maximise": true, "maximum": true,
}

var lpHeadings = map[string]lpSection{
	"subject to": lpConstraints, "such that": lpConstraints, "st": lpConstraints, "st.": lpConstraints, "s.t.": lpConstraints,
	"lazy constraints": lpConstraints, "user cuts": lpConstraints,
	"bounds": lpBounds, "bound": lpBounds,
	"generals": lpGenerals, "general": lpGenerals, "gen": lpGenerals, "integers": lpGenerals, "integer": lpGenerals,
	"binaries": lpBinaries, "binary": lpBinaries, "bin": lpBinaries,
	"semi-continuous": lpSemis, "semis": lpSemis, "semi": lpSemis,
	"sos":                 lpSets,
	"general constraints": lpUnsupported, "gencons": lpUnsupported, "pwlobj": lpUnsupported, "pwl": lpUnsupported,
	"end": lpEnd,
}

func readLP(in *lines, b *builder) error {
	r := &lpReader{in: in, builder: b}
	r.readObjective()
	for r.err == nil && r.section != lpEnd {
		if section, rest := r.heading(); section == lpUnsupported {
			r.fail(fault(reformulate, "the section %s is not supported", quote(r.rest)))
		} else if section != lpNone {
			r.section, r.rest = section, rest
		} else {
			r.readStatement()
		}
	}
	if r.peek() != 0 {
		r.fail(fault("remove it, or rename any column called end", "there is text after End: %s", quote(r.rest)))
	}
	for j, binary := range r.binaries {
		if c := &r.columns[j]; binary {
			c.integer, c.lower, c.upper = true, max(c.lower, 0), min(c.upper, 1)
		}
	}
	return r.err
}

// heading returns the section whose heading comes next, if any, and the rest of
// its line. Rows and columns can have names such as "end" and "gen" too.
func (r *lpReader) heading() (lpSection, []byte) {
	first, rest := cutWord(r.ahead())
	rest = trim(rest)
	joint := []byte(" ")
	if len(rest) > 0 && rest[0] == '-' {
		joint = rest[:1]
	}
	second, after := cutWord(bytes.TrimPrefix(rest, joint))
	if section := lookUpHeading(first, joint, second); section != lpNone {
		return section, bytes.TrimPrefix(after, []byte(":"))
	}
	section := lookUpHeading(first)
	if section == lpNone || len(rest) > 0 && strings.IndexByte(":<>=+-*^", rest[0]) >= 0 {
		return lpNone, nil
	}
	if r.isColumn(first) {
		if alone := len(r.rest) == len(r.in.text) && len(rest) == 0; !alone {
			return lpNone, nil
		}
		if lpGenerals <= r.section && r.section <= lpSemis && section != lpEnd {
			r.fail(fault("rename the column, or indent the line if it means the column", "%s could be a column or a heading", quote(first)))
			return lpNone, nil
		}
	}
	return section, rest
}

// lookUpHeading joins words in lower case, without allocating, to look them up.
func lookUpHeading(words ...[]byte) lpSection {
	key := make([]byte, 0, 24)
	for _, word := range words {
		if len(key)+len(word) > cap(key) {
			return lpNone
		}
		for _, c := range word {
			key = append(key, c|0x20) // leaves ' ', '.' and '-' as they are
		}
	}
	return lpHeadings[string(key)]
}

func (r *lpReader) atHeading() bool {
	section, _ := r.heading()
	return section != lpNone
}

// readColumn reads a column's name, which may be new.
func (r *lpReader) readColumn() int32 {
	r.fail(r.in.checkMemory()) // one line can hold the whole model
	return r.column(r.name())
}

func (r *lpReader) readStatement() {
	r.fail(r.in.checkMemory())
	switch r.section {
	case lpConstraints:
		r.readConstraint()
	case lpBounds:
		r.readBound()
	case lpGenerals:
		j := r.readColumn()
		r.columns[j].integer = true
	case lpSemis:
		j := r.readColumn()
		r.columns[j].semi = true
	case lpBinaries:
		j := r.readColumn()
		r.binaries = append(r.binaries, make([]bool, len(r.columns)-len(r.binaries))...)
		r.binaries[j] = true
	case lpSets:
		r.readSetPart()
	default:
		r.expected("+, - or Subject To")
	}
}

func (r *lpReader) readObjective() {
	word, rest := cutWord(r.ahead())
	maximise, known := senses[strings.ToLower(string(word))]
	if !known {
		r.expected("Minimize or Maximize")
		return
	}
	r.section, r.maximise, r.rest = lpObjective, maximise, rest
	if !r.atHeading() {
		r.label()
	}
	r.constant = r.readSum(objective)
}

// readSum adds terms to a row while they last. It returns the sum of the
// constants among them.
func (r *lpReader) readSum(row int32) (constant float64) {
	for first := true; ; first = false {
		sign, signed := r.signs()
		if !signed && !first {
			return constant
		}
		if r.accept("[") {
			r.readProducts(row, sign)
			continue
		}
		value, numbered := r.coefficient()
		starred := numbered && r.accept("*")
		switch {
		case starred || r.atColumn(row == objective && (numbered || !signed)):
			r.add(row, r.readColumn(), sign*value)
		case numbered:
			constant += sign * value
		case signed:
			r.expected("a number or a column's name")
		}
	}
}

// atColumn reports whether a column's name comes next. Where the objective may
// end, a word that starts a line may be a heading instead.
func (r *lpReader) atColumn(mayEnd bool) bool {
	if !startsName(r.peek()) {
		return false
	}
	return !mayEnd || len(r.rest) < len(trim(r.in.text)) || !r.atHeading()
}

// readProducts reads the rest of "[ 2 x ^ 2 + 3 x * y ]", which in the
// objective is followed by "/ 2".
func (r *lpReader) readProducts(row int32, scale float64) {
	if row == objective {
		scale /= 2
	}
	for first := true; r.err == nil && !r.accept("]"); first = false {
		sign, signed := r.signs()
		if !signed && !first {
			r.expected("+, - or ]")
		}
		value, _ := r.coefficient()
		i := r.readColumn()
		j := i
		if r.accept("^") {
			r.requireTwo()
		} else {
			r.require("*")
			j = r.readColumn()
		}
		r.addProduct(row, i, j, scale*sign*value)
	}
	if row == objective {
		r.require("/")
		r.requireTwo()
	}
}

func (r *lpReader) requireTwo() {
	rest := r.ahead()
	if value, _ := r.coefficient(); value != 2 && r.err == nil {
		r.rest = rest
		r.expected("2")
	}
}

// readConstraint reads "name: sum <= 2", "name: 1 <= sum <= 2", "name: 1 <= sum"
// or, with an indicator, "name: b = 1 -> sum <= 2". The name is optional.
func (r *lpReader) readConstraint() {
	i := r.addRow(r.label(), interval{-inf, inf})
	if isIndicator(r.ahead()) {
		j := r.readColumn()
		r.relation()
		r.indicators = append(r.indicators, indicator{i, j, r.bound()})
		r.require("->")
	}
	limits := &r.rows[i]
	leading := isLeadingBound(r.ahead())
	if leading {
		value := r.bound()
		limits.limit(r.relation().mirrored(), value)
	}
	constant := r.readSum(i)
	if !leading || isRelation(r.peek()) {
		rel := r.relation()
		limits.limit(rel, r.bound())
		if len(trim(r.rest)) > 0 && !r.atLabel() && !r.atHeading() {
			r.expected("the end of the constraint, as only a number can be on its right")
		}
	}
	limits.lower -= constant
	limits.upper -= constant
}

// isIndicator reports whether text starts like "b = 1 ->".
func isIndicator(text []byte) bool {
	_, rest := cutWord(text)
	rest, equals := bytes.CutPrefix(trim(rest), []byte("="))
	if !equals {
		return false
	}
	_, rest = cutWord(trim(rest))
	return bytes.HasPrefix(trim(rest), []byte("->"))
}

// isLeadingBound reports whether text starts with a number and a relation, and
// is not a whole constraint without columns, such as "0 <= 5".
func isLeadingBound(text []byte) bool {
	rest, found := cutBound(text)
	if !found || len(rest) == 0 || !isRelation(rest[0]) {
		return false
	}
	rest, found = cutBound(bytes.TrimLeft(rest, "<>="))
	return !found || len(rest) > 0
}

// cutBound drops the signed number that text starts with, and blanks after it.
func cutBound(text []byte) (rest []byte, found bool) {
	s := lpScanner{rest: bytes.TrimLeft(text, "+- \t")}
	switch {
	case len(trim(s.rest)) == 0:
		return nil, false
	case s.atInfinity():
		s.name()
	case startsNumber(s.peek()):
		s.digits()
	default:
		return nil, false
	}
	return trim(s.rest), true
}

// readBound reads "x free", "x <= 2", "1 <= x" or "1 <= x <= 2".
func (r *lpReader) readBound() {
	var value float64
	var leading relation
	if !startsName(r.peek()) || r.atInfinity() {
		value = r.bound()
		leading = r.relation().mirrored()
	}
	j := r.readColumn()
	c := &r.columns[j]
	if leading != 0 {
		c.limit(leading, value)
	}
	if isRelation(r.peek()) {
		rel := r.relation()
		c.limit(rel, r.bound())
	} else if word, rest := cutWord(r.rest); leading == 0 && bytes.EqualFold(word, []byte("free")) {
		c.interval, r.rest = interval{-inf, inf}, rest
	} else if leading == 0 {
		r.expected("<=, >=, = or free")
	}
}

// readSetPart reads one of the parts of "name: S1:: x:1 y:2".
func (r *lpReader) readSetPart() {
	word := bytes.Clone(r.label())
	switch c := r.peek(); {
	case word == nil:
		r.expected(`a set such as "name: S1:: x:1 y:2"`)
	case setOrder(word) > 0 && r.accept(":"):
		r.sets = append(r.sets, set{order: setOrder(word)})
	case startsName(c): // the word was the set's name
	case len(r.sets) == 0:
		r.expected("S1:: or S2:: before a set's members")
	default:
		weight := r.bound()
		if math.IsInf(weight, 0) {
			r.fail(fault("keep weights below 1e20", "the weight of %s is infinite", quote(word)))
		}
		r.addMember(r.column(word), weight)
	}
}
