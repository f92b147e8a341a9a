package space

import (
	"errors"
	"math/rand/v2"
)

// guess stands in for a default that a file does not give: the first value, or
// the middle of the range.
func (p Parameter) guess() string {
	switch {
	case p.checkDomain() != nil: // build reports it
		return ""
	case p.listed():
		return p.Values[0]
	}
	return p.at(0.5)
}

// buildGuessing is build for guessed defaults, which it redraws until they are allowed.
func (d draft) buildGuessing() (*Space, error) {
	d.guessed = true
	s, err := d.bind()
	if err != nil || s.Allowed(nil) {
		return s, err
	}
	allowed := s.Sample(rand.New(rand.NewPCG(0, 0)))
	if !s.Allowed(allowed) {
		return nil, errors.New("the forbidden clauses rule out nearly every configuration: remove one")
	}
	return s.Edit(allowed, nil, nil)
}
