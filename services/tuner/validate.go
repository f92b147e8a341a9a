package tuner

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/search"
	"github.com/miptune/miptune/internal/stats"
	"github.com/miptune/miptune/services/study"
)

// freshSeeds lies above every seed of the search, which counts from 1.
const freshSeeds = 1 << 24

// validate runs the default and the candidates in rounds, each on one held-out
// model with one fresh seed, until the verdict is sure or the budget is gone.
func (t *Tuner) validate(w World) []events.Event {
	if t.free(w) <= 0 {
		return nil
	}
	longer, blind := t.longerCutoff(w)
	if trial, ok := t.nextHeat(w); ok && !blind && t.room(w, 1) >= trial.Cap {
		return t.propose(w, events.Validate, trial)
	}
	switch {
	case len(t.Pending) > 0:
		return nil
	case blind:
		return one(events.FinalistChosen{Candidates: t.Finalist.Candidates, Cutoff: longer})
	case w.Table != nil && !t.Exhausted && len(t.heldOut(w)) == 0:
		return one(events.TableExhausted{})
	case len(t.Spec.Compare) == 0 && !t.Spec.NoValidate && !t.Finalist.Unchecked && t.owes(t.Finalist.Candidates):
		unchecked := *t.Finalist
		unchecked.Unchecked = true
		return one(unchecked)
	}
	result := t.Conclude()
	if p := t.Proven; p != nil && result.Verdict != events.Tuned && t.cleared(p.Validated.Candidates) && !study.SameCandidates(p.Validated.Candidates, t.Finalist.Candidates) {
		return one(p.Validated) // more budget must not cost a gain that was proven
	}
	return one(result)
}

// longerCutoff proposes to start again if the held-out models prove too slow for a
// cutoff that we chose. It looks only at pairs in which both sides timed out, so it favours neither.
func (t *Tuner) longerCutoff(w World) (float64, bool) {
	if len(t.Finalist.Candidates) == 0 || len(t.Rounds) > 8 {
		return 0, false
	}
	c := stats.Compare(t.Pairs(study.Default.Name, t.Finalist.Candidates[0].Name), t.Alpha())
	longer := min(6*t.Finalist.Cutoff, t.room(w, 1)/5, cmp.Or(t.Spec.Cutoff, math.Inf(1)))
	return longer, c.Unresolved >= 2 && c.Blind() && longer > 1.5*t.Finalist.Cutoff
}

// heldOut lists the models on which a round can still be run.
func (t *Tuner) heldOut(w World) []int {
	return slices.DeleteFunc(t.shuffled(t.Usable(t.Split.Test)), func(m int) bool {
		return w.Table != nil && slices.ContainsFunc(t.arms(), func(arm events.Candidate) bool { return t.row(w, m, arm.On(m).Key()) == nil })
	})
}

// arms lists the default and the candidates that are still in the running.
func (t *Tuner) arms() []events.Candidate {
	return append([]events.Candidate{study.Default}, t.Sound()...)
}

// missing lists the arms that the latest round still lacks.
func (t *Tuner) missing() []events.Candidate {
	if len(t.Rounds) == 0 {
		return nil
	}
	round := t.Rounds[len(t.Rounds)-1]
	return slices.DeleteFunc(t.arms(), func(arm events.Candidate) bool {
		return slices.ContainsFunc(round, func(j *study.Job) bool { return j.Why == arm.Name })
	})
}

// openRound is the number of the round that the next validation run belongs to.
func (t *Tuner) openRound() int {
	if len(t.missing()) > 0 {
		return t.round
	}
	return t.round + 1
}

func (t *Tuner) nextHeat(w World) (search.Trial, bool) {
	arms, round := t.arms(), t.openRound()
	trial := search.Trial{Cap: t.Finalist.Cutoff, Seed: freshSeeds + rand.New(rand.NewPCG(t.Spec.Seed, uint64(round))).IntN(freshSeeds)}
	runsLeft := t.Budget.Runs == 0 || t.Budget.Runs-t.Used(w.Now).Runs >= len(arms)
	switch missing := t.missing(); {
	case len(arms) == 1 || t.Spec.NoValidate:
		return trial, false
	case len(missing) > 0:
		trial.Model, arms = t.Rounds[len(t.Rounds)-1][0].Model, missing
	case !runsLeft || t.Sure():
		return trial, false
	default:
		models := t.heldOut(w)
		if len(models) == 0 {
			return trial, false
		}
		trial.Model = models[len(t.Rounds)%len(models)]
	}
	arm := arms[round%len(arms)] // who goes first rotates, so that drift in the machine favours nobody
	trial.Config, trial.Why = arm.On(trial.Model), arm.Name
	return trial, true
}

// build is the version that runs the named candidate. Everything else runs on the first.
func (t *Tuner) build(name string) string {
	for _, c := range t.Spec.Compare {
		if c.Name == name && c.Build > 0 && c.Build < len(t.Spec.Builds) {
			return t.Spec.Builds[c.Build]
		}
	}
	return t.Spec.Builds[0]
}
