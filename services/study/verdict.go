package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/space"
	"github.com/miptune/miptune/internal/stats"
)

// Validation may stop at one of a few interim looks, each of which takes a small
// share of the error rate. The final interval gets the rest.
const (
	interimLooks = 4
	interimShare = 0.02
)

// Default is the candidate that changes nothing.
var Default = events.Candidate{Name: "default", Settings: space.Config{}}

// alpha is the error rate of the present validation. It halves with each earlier
// one, so that however often a study is resumed, false claims stay under 5%.
func (s *State) alpha() float64 {
	return math.Ldexp(0.05, -s.after) / float64(max(1, len(s.Spec.Compare)))
}

// Alpha is the error rate of the final interval.
func (s *State) Alpha() float64 { return s.alpha() * (1 - interimLooks*interimShare) }

// Pairs lists the rounds of validation in which both of two candidates have run.
func (s *State) Pairs(base, other string) []stats.Pair {
	return s.pairs(s.Rounds, base, other)
}

func (s *State) pairs(rounds [][]*Job, base, other string) (pairs []stats.Pair) {
	for _, round := range rounds {
		side := func(name string) (stats.Run, bool) {
			i := slices.IndexFunc(round, func(j *Job) bool { return j.Why == name && j.Result != nil })
			if i < 0 {
				return stats.Run{}, false
			}
			j := round[i]
			cost, censored := j.Cost()
			if name == Default.Name { // a candidate must gain nothing by the default's failure
				cost, _ = j.Conditions.Cost(j.Result.Outcome)
			}
			return stats.Run{Cost: cost, Seconds: j.Result.Seconds, TimedOut: censored}, true
		}
		a, okA := side(base)
		b, okB := side(other)
		if model := round[0].Model; okA && okB && s.Excluded[model] == "" {
			pairs = append(pairs, stats.Pair{Model: model, Base: a, Other: b})
		}
	}
	return pairs
}

// Sure reports whether an interim look has settled the verdict on a lone candidate.
func (s *State) Sure() bool {
	if len(s.Finalist.Candidates) != 1 {
		return false
	}
	models := max(1, len(s.Usable(s.Split.Test)))
	size := min(12, (8+models-1)/models*models) // whole passes over a few models
	for range interimLooks {
		if len(s.Rounds) < size {
			return false
		}
		pairs := s.pairs(s.Rounds[:size], Default.Name, s.Finalist.Candidates[0].Name)
		c := stats.Compare(pairs, s.alpha()*interimShare)
		if len(pairs) == size && (c.Proven() || c.Futile()) {
			return true
		}
		size *= 2
	}
	return false
}

// Conclude gives the result that follows from the validation so far.
func (s *State) Conclude() events.TuningCompleted {
	candidates := s.Sound()
	i := slices.IndexFunc(candidates, func(c events.Candidate) bool { return c.PerModel != nil })
	if i < 0 {
		return s.conclude(candidates)
	}
	perModel := candidates[i]
	result := s.conclude(slices.Delete(candidates, i, i+1))
	overall := Default.Name
	if result.Verdict == events.Tuned {
		overall = result.Comparisons[0].Name
	}
	result.PerModel = new(s.compare(perModel.Name, overall))
	return result
}

func (s *State) compare(name, against string) events.Comparison {
	return events.Comparison{Name: name, Against: against, Comparison: stats.Compare(s.Pairs(against, name), s.Alpha())}
}

func (s *State) conclude(candidates []events.Candidate) events.TuningCompleted {
	result := events.TuningCompleted{Verdict: events.KeepDefault, Settings: space.Config{}}
	switch {
	case len(s.Sound()) < len(s.Finalist.Candidates) && len(candidates) == 0:
		result.Reason = "the settings under validation were disqualified"
		return result
	case s.Spec.NoValidate:
		result.Verdict, result.Reason = events.Unvalidated, "validation was turned off"
		if len(candidates) > 0 {
			result.Settings = candidates[0].Settings
		}
		return result
	case len(candidates) == 0 && s.searched() < fairSearch:
		result.Reason = fmt.Sprintf("too few runs to say: the search had only %d", s.searched())
		if s.Finalist.Exhausted {
			result.Reason += ", and has nothing left to try"
		} else {
			result.Settle = 10 * fairSearch * s.Plan.Typical
		}
		return result
	case len(candidates) == 0:
		result.Reason = "no gain: the search found nothing better than the default"
		return result
	}

	rank := func(c events.Candidate) float64 {
		comparison := s.compare(c.Name, Default.Name)
		if !comparison.Proven() {
			return 1 / comparison.Speedup // behind every proven one
		}
		return -comparison.Speedup
	}
	slices.SortStableFunc(candidates, func(a, b events.Candidate) int { return cmp.Compare(rank(a), rank(b)) })
	for _, c := range candidates {
		result.Comparisons = append(result.Comparisons, s.compare(c.Name, Default.Name))
	}
	for i, c := range candidates {
		for _, rival := range candidates[i+1:] {
			result.Comparisons = append(result.Comparisons, s.compare(c.Name, rival.Name))
		}
	}

	switch best := result.Comparisons[0]; {
	case best.Proven() && s.Finalist.Unchecked:
		result.Reason = "too few runs to say: like settings gave a wrong answer, and these have yet to repeat that run; resume with more budget"
	case best.Proven():
		result.Verdict, result.Settings, result.Reason = events.Tuned, candidates[0].Settings, "the interval lies above 1"
	case best.Pairs == 0 && s.Exhausted:
		result.Verdict, result.Settings, result.Comparisons = events.Unvalidated, candidates[0].Settings, nil
		result.Reason = "no held-out runs of these settings and the default could be drawn from the table"
	case best.Other.Timeouts > best.Base.Timeouts:
		result.Reason = fmt.Sprintf("no gain: %d runs timed out, against the default's %d", best.Other.Timeouts, best.Base.Timeouts)
	case len(s.Usable(s.Split.Test)) == 0:
		result.Reason = "too few models to say: each held-out one was left out"
	case best.Blind():
		result.Reason = fmt.Sprintf("the cutoff was too short to say: both sides timed out in %d of %d pairs; give a longer --cutoff, or a larger budget", best.Unresolved, best.Pairs)
	case best.Futile():
		result.Reason = "no gain: an improvement worth having is ruled out"
	default:
		result.Reason, result.Settle = s.undecided(best.Comparison, s.Pairs(Default.Name, best.Name))
		if s.Exhausted {
			result.Reason, result.Settle = "too few runs to say, and the table has no more held-out ones", 0
		}
	}
	return result
}

// fairSearch is the fewest runs after which finding nothing means something.
const fairSearch = 12

func (s *State) searched() (runs int) {
	for _, j := range s.Jobs {
		if j.Phase == events.Search {
			runs++
		}
	}
	return runs
}

// undecided explains an open verdict, with the solver time that would likely close it.
func (s *State) undecided(c stats.Comparison, pairs []stats.Pair) (reason string, settle float64) {
	const reasonable = 1.1 // the gain to aim at when the estimate shows less
	if c.Pairs < 2 {
		return "too few runs to say", 20 * s.Plan.Typical
	}
	needed := stats.SpreadOf(pairs).PairsToProve(max(c.Speedup, reasonable), len(s.Usable(s.Split.Test)), s.Alpha()/2)
	if needed == 0 {
		return "too few models to say: the gain varies between them, so more seeds would not settle it", 0
	}
	perPair := (c.Base.Seconds + c.Other.Seconds) / float64(c.Pairs)
	return "too few runs to say", float64(max(needed-c.Pairs, c.Pairs/2))*perPair + s.Finalist.Cutoff
}
