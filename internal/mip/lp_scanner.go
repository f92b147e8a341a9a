package mip

import (
	"bytes"
	"strings"
)

// lpScanner cuts an LP file into words, numbers and signs, as its parser asks
// for them. After a fault it behaves as if the file had ended, so the parser
// need not test for one at every step.
type lpScanner struct {
	in   *lines
	rest []byte // of the current line
	err  error  // the first fault
}

func (s *lpScanner) fail(err error) {
	if s.err == nil && err != nil {
		s.err, s.rest = err, nil
	}
}

// expected fails at the next thing in the file.
func (s *lpScanner) expected(what string) {
	if s.peek() == 0 {
		s.fail(fault(exportAgain, "the file ends without End, so it may be truncated"))
		return
	}
	s.fail(fault("correct the line, or export the model again in CPLEX LP or MPS format", "expected %s, found %s", what, quote(s.rest)))
}

// trim drops the blanks and comments at the start of part of a line.
func trim(text []byte) []byte {
	for len(text) > 0 && (text[0] <= ' ' || text[0] == '\\') {
		if text[0] == '\\' {
			return nil
		}
		text = text[1:]
	}
	return text
}

// peek moves to the next character, on whichever line, and returns it; or 0 at
// the end. Words from earlier lines are then no longer valid.
func (s *lpScanner) peek() byte {
	for s.rest = trim(s.rest); len(s.rest) == 0; s.rest = trim(s.in.text) {
		if s.err != nil || !s.in.next() {
			return 0
		}
	}
	return s.rest[0]
}

// ahead returns the line from the next character on, without moving past it.
func (s *lpScanner) ahead() []byte {
	s.peek()
	return s.rest
}

// accept moves past text if it comes next.
func (s *lpScanner) accept(text string) bool {
	if s.peek() != text[0] || len(s.rest) < len(text) || string(s.rest[:len(text)]) != text {
		return false
	}
	s.rest = s.rest[len(text):]
	return true
}

func (s *lpScanner) require(text string) {
	if !s.accept(text) {
		s.expected(quote([]byte(text)))
	}
}

// plain marks the characters that always continue a word.
var plain = func() (table [256]bool) {
	for c := range table {
		table[c] = c > ' ' && !strings.ContainsRune(`+-*^<>=:\[]()`, rune(c))
	}
	return table
}()

// cutWord splits off the word that text starts with. Its subscripts may hold
// signs, as in x[t-1] or flow(a->b).
func cutWord(text []byte) (word, rest []byte) {
	end, depth := 0, 0
	for i, c := range text {
		switch {
		case plain[c]:
		case c == '(' || c == '[' && i > 0:
			depth++
		case c == ')' || c == ']' && depth > 0:
			depth = max(0, depth-1)
		case c <= ' ' || depth == 0:
			return text[:end], text[end:]
		}
		// Within a bracket that never closes, the word stops at the first sign.
		if depth == 0 || end == i && (plain[c] || c == '(' || c == '[') {
			end = i + 1
		}
	}
	return text[:end], text[end:]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func startsNumber(c byte) bool { return isDigit(c) || c == '.' }

// A comma can't start a name, so that a decimal comma is a fault.
func startsName(c byte) bool { return plain[c] && !startsNumber(c) && c != ',' || c == '(' }

func (s *lpScanner) name() []byte {
	if !startsName(s.peek()) {
		s.expected("a column's name")
	}
	var word []byte
	word, s.rest = cutWord(s.rest)
	return word
}

// atLabel reports whether "name:" comes next.
func (s *lpScanner) atLabel() bool {
	word, rest := cutWord(s.ahead())
	rest = trim(rest)
	return len(word) > 0 && len(rest) > 0 && rest[0] == ':'
}

// label moves past "name:" and returns the name, or nil if there is none.
func (s *lpScanner) label() []byte {
	if !s.atLabel() {
		return nil
	}
	word, rest := cutWord(s.rest)
	s.rest = trim(rest)[1:]
	return word
}

// digits moves past the unsigned number that peek has found. A name can follow
// without a space, as in 2e3x or 2ex.
func (s *lpScanner) digits() []byte {
	text, n := s.rest, 0
	for n < len(text) && startsNumber(text[n]) {
		n++
	}
	if k := n + 1; k < len(text) && (text[n] == 'e' || text[n] == 'E') {
		if text[k] == '+' || text[k] == '-' {
			k++
		}
		for ; k < len(text) && isDigit(text[k]); k++ {
			n = k + 1
		}
	}
	s.rest = text[n:]
	return text[:n]
}

// signs moves past any signs and returns their product.
func (s *lpScanner) signs() (sign float64, found bool) {
	for sign = 1; ; found = true {
		switch s.peek() {
		case '-':
			sign = -sign
		case '+':
		default:
			return sign, found
		}
		s.rest = s.rest[1:]
	}
}

// coefficient reads an unsigned, finite number if one comes next, or gives 1.
func (s *lpScanner) coefficient() (value float64, found bool) {
	if !startsNumber(s.peek()) {
		return 1, false
	}
	value, err := parseCoefficient(s.digits())
	s.fail(err)
	return value, true
}

func (s *lpScanner) atInfinity() bool {
	if c := s.peek(); c != 'i' && c != 'I' {
		return false
	}
	word, _ := cutWord(s.rest)
	return bytes.EqualFold(word, []byte("inf")) || bytes.EqualFold(word, []byte("infinity"))
}

// bound reads a signed number that may be infinite.
func (s *lpScanner) bound() float64 {
	sign, _ := s.signs()
	if s.atInfinity() {
		s.name()
		return sign * inf
	}
	if !startsNumber(s.peek()) {
		s.expected("a number")
		return 0
	}
	value, err := parseBound(s.digits())
	s.fail(err)
	return sign * value
}

func isRelation(c byte) bool { return c == '<' || c == '>' || c == '=' }

func (s *lpScanner) relation() relation {
	switch {
	case s.accept("<->"):
		s.fail(fault("write it as two indicator constraints with ->", "the equivalence <-> is not supported"))
	case s.accept("<="), s.accept("=<"), s.accept("<"):
		return '<'
	case s.accept(">="), s.accept("=>"), s.accept(">"):
		return '>'
	case s.accept("=="), s.accept("="):
	default:
		s.expected("+, -, <=, >= or =")
	}
	return '='
}

// mirrored is the relation with its sides swapped.
func (r relation) mirrored() relation { return '<' + '>' - r }
