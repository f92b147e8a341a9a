package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/run"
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
	alpha := 0.05
	for _, result := range s.Earlier {
		if len(result.Comparisons) > 0 {
			alpha /= 2
		}
	}
	return alpha / float64(max(1, len(s.Spec.Compare)))
}

// Alpha is the error rate of the final interval.
func (s *State) Alpha() float64 { return s.alpha() * (1 - interimLooks*interimShare) }

// Pairs lists the rounds of validation in which both settings have run.
func (s *State) Pairs(base, other space.Config) []stats.Pair {
	return s.pairs(s.Rounds, base.Key(), other.Key())
}

func (s *State) pairs(rounds [][]*Job, base, other string) (pairs []stats.Pair) {
	for _, round := range rounds {
		side := func(key string) (stats.Run, bool) {
			i := slices.IndexFunc(round, func(j *Job) bool { return j.Key == key && j.Result != nil })
			if i < 0 {
				return stats.Run{}, false
			}
			o := round[i].Result.Outcome
			// A candidate gains nothing by failing quickly. Nor does it gain by the default's failure.
			if key != "" && !o.Finished() && o.Status != run.Timeout {
				o.Time = max(o.Time, round[i].Cap)
			}
			cost, censored := s.Spec.Conditions.Cost(o)
			return stats.Run{Cost: cost, Seconds: o.Seconds, TimedOut: censored}, true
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
		pairs := s.pairs(s.Rounds[:size], "", s.Finalist.Candidates[0].Settings.Key())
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
	result := events.TuningCompleted{Verdict: events.KeepDefault, Settings: space.Config{}}
	candidates := slices.DeleteFunc(slices.Clone(s.Finalist.Candidates), func(c events.Candidate) bool { return s.Banned(c.Settings.Key()) })
	switch {
	case len(candidates) < len(s.Finalist.Candidates) && len(candidates) == 0:
		result.Reason = "the settings under validation were disqualified"
		return result
	case s.Spec.NoValidate:
		result.Verdict, result.Reason = events.Unvalidated, "validation was turned off"
		if len(candidates) > 0 {
			result.Settings = candidates[0].Settings
		}
		return result
	case len(candidates) == 0:
		result.Reason = "no gain: the search found nothing better than the default"
		return result
	}

	compare := func(c, against events.Candidate) events.Comparison {
		return events.Comparison{Name: c.Name, Against: against.Name, Comparison: stats.Compare(s.Pairs(against.Settings, c.Settings), s.Alpha())}
	}
	rank := func(c events.Candidate) float64 {
		if comparison := compare(c, Default); !comparison.Proven() {
			return math.Exp(-comparison.Speedup) // behind every proven one
		}
		return -compare(c, Default).Speedup
	}
	slices.SortStableFunc(candidates, func(a, b events.Candidate) int { return cmp.Compare(rank(a), rank(b)) })
	for _, c := range candidates {
		result.Comparisons = append(result.Comparisons, compare(c, Default))
	}
	for i, c := range candidates {
		for _, rival := range candidates[i+1:] {
			result.Comparisons = append(result.Comparisons, compare(c, rival))
		}
	}

	switch best := result.Comparisons[0]; {
	case best.Proven():
		result.Verdict, result.Settings, result.Reason = events.Tuned, candidates[0].Settings, "the interval lies above 1"
	case best.Pairs == 0 && s.Spec.Table != "":
		result.Verdict, result.Settings, result.Comparisons = events.Unvalidated, candidates[0].Settings, nil
		result.Reason = "no held-out runs of these settings and the default could be drawn from the table"
	case best.Other.Timeouts > best.Base.Timeouts:
		result.Reason = fmt.Sprintf("no gain: %d runs timed out, against the default's %d", best.Other.Timeouts, best.Base.Timeouts)
	case best.Futile():
		result.Reason = "no gain: a speed-up worth having is ruled out"
	default:
		result.Reason, result.Settle = s.undecided(best.Comparison, s.Pairs(nil, candidates[0].Settings))
	}
	return result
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
