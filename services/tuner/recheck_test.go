package tuner

import (
	"strings"
	"testing"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/space"
)

// risky makes risky=on faster, and wrong on every third of the 21 models that the search sees.
func risky(p events.IndividualProposed) run.Outcome {
	o := gain(2)(p)
	if p.Settings["risky"] != "" {
		if o.Time /= 1.5; p.Model < 21 && p.Model%3 == 0 {
			o.Objective, o.Bound = new(110.0), new(110.0)
		}
	}
	return o
}

func TestAFaultThatValidationCannotSeeIsNotRecommended(t *testing.T) {
	for name, answer := range map[string]func(events.IndividualProposed) run.Outcome{
		"at once": risky,
		"too slowly to show without the sound change": func(p events.IndividualProposed) run.Outcome {
			o := risky(p)
			if *o.Objective > 100 && p.Settings["fast"] == "" {
				o.Time = 1e6
			}
			return o
		},
	} {
		var warned, gained int
		for seed := range uint64(8) {
			spec := runs(100)
			spec.Seed = seed
			s := simulate(t, 30, spec, answer)
			if len(s.Disqualified) == 0 {
				continue
			}
			if warned++; s.Result.Settings["risky"] != "" {
				t.Errorf("%s, seed %d: %v is recommended", name, seed, s.Result.Settings)
			} else if s.Result.Verdict == events.Tuned {
				gained++
			}
		}
		if 2*gained <= warned {
			t.Errorf("%s: %d studies saw the fault, and only %d kept the sound gain", name, warned, gained)
		}
	}
}

// resumedIntoAFault proves risky=on, and then resumes with a run that shows it up.
func resumedIntoAFault(t *testing.T, more int) *simulation {
	s := simulate(t, 30, runs(100), func(p events.IndividualProposed) run.Outcome {
		o := risky(p)
		o.Objective, o.Bound = new(100.0), new(100.0)
		return o
	})
	if s.Result.Settings["risky"] == "" {
		t.Fatalf("the first result is %+v", s.Result)
	}
	s.answer = risky
	s.publish(events.TuningResumed{More: events.Budget{Runs: more}})
	s.publish(events.IndividualProposed{
		Job: len(s.Jobs), Phase: events.Search, Model: 3, Settings: space.Config{"risky": "on"}, Conditions: s.Spec.Conditions, Seed: 99, Cap: s.Plan.Cutoff,
	})
	return s
}

func TestAProvenGainFallsWithItsLike(t *testing.T) {
	s := resumedIntoAFault(t, 20)
	if s.finish(t); s.Result.Settings["risky"] != "" || len(s.Sound()) != 1 {
		t.Errorf("the finalist is %+v, and the result %+v", s.Finalist, s.Result)
	}
}

func TestNoGainIsClaimedWhileARecheckIsOwed(t *testing.T) {
	s := resumedIntoAFault(t, 1)
	s.publish(s.Validated) // its pairs still count
	if s.finish(t); s.Result.Verdict != events.KeepDefault || !strings.Contains(s.Result.Reason, "wrong answer") {
		t.Errorf("the result is %+v", s.Result)
	}
}
