package tuner

import (
	"math/rand/v2"
	"slices"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/search"
	"github.com/miptune/miptune/services/study"
)

// firstTraining is the count of solves at which training starts. It then doubles.
const firstTraining = 16

// search lets the strategy propose until its share of the budget is gone.
func (t *Tuner) search(w World) []events.Event {
	if len(t.Spec.Compare) > 0 {
		return one(t.choose(w, t.Spec.Compare))
	}
	// On a table, training costs more than solving, so it is done only where it steers.
	steered := w.Table != nil && t.kind.Guided
	trained, waiting := t.training()
	switch {
	case waiting && steered:
		return nil // so that the seed fixes the whole study
	case !waiting && (w.Table == nil || steered) && len(t.Ended) >= max(firstTraining, 2*trained):
		return one(study.Training(t.Spec.Learner, len(t.Ended)))
	case t.free(w) <= 0:
		return nil
	}
	if trial, ok := t.nextProbe(w); ok {
		return t.propose(w, events.Probe, trial)
	}
	if leader := t.strategy.Leader(&t.history); leader.Config.Key() != t.Leader.Settings.Key() {
		return one(events.LeaderChanged{Settings: leader.Config, Speedup: leader.Speedup})
	}
	var exhausted bool
	if room := t.room(w, t.searchLimit()); room > 0 {
		trial, ok := t.strategy.Propose(&t.history, rand.New(rand.NewPCG(t.Spec.Seed, uint64(len(t.Jobs)))))
		if typical := t.Plan.Typical / t.rate(); t.history.Capping && room > typical {
			trial.Cap = min(trial.Cap, max(room/float64(t.free(w)), min(room, 2*typical)))
		}
		if ok && trial.Cap <= room {
			return t.propose(w, events.Search, trial)
		}
		exhausted = !ok
	}
	last := study.Training(t.Spec.Learner, len(t.Ended))
	if t.Spec.PerModel {
		last.ID, last.ChooseFor = last.ID+"-choices", t.Split.Test
	}
	answer := t.Trained(last.ID)
	switch {
	case len(t.Pending) > 0:
		return nil
	case !slices.ContainsFunc(t.Trainings, func(r events.TrainingRequested) bool { return r.ID == last.ID }):
		return one(last)
	case answer == nil && (t.kind.Generates || t.Spec.PerModel):
		return nil
	}
	finalists := t.finalists()
	if trial, ok := t.nextRecheck(w, finalists); ok {
		return t.propose(w, events.Witness, trial)
	}
	if t.Spec.PerModel && len(answer.Choices) > 0 && t.searchShare() > 0 {
		finalists = append(finalists, events.Candidate{Name: "per model", PerModel: answer.Choices})
	}
	chosen := t.choose(w, finalists)
	chosen.Exhausted = exhausted
	return one(chosen)
}

// training tells how many solves the study's own latest training covers, and whether it is still under way.
func (t *Tuner) training() (solves int, waiting bool) {
	for _, request := range slices.Backward(t.Trainings) {
		if request.Learner == t.Spec.Learner && request.Solves <= len(t.Ended) {
			return request.Solves, t.Trained(request.ID) == nil
		}
	}
	return 0, false
}

func (t *Tuner) finalists() []events.Candidate {
	if len(t.Earlier) > 0 && t.searchShare() == 0 {
		return t.Validated.Candidates
	}
	best := t.rechecked()
	if best == nil {
		best = search.Simplify(&t.history, t.Leader.Settings)
	}
	if len(best) == 0 {
		return nil
	}
	return []events.Candidate{{Name: "tuned", Settings: t.mended(best)}}
}

// choose fixes the one cutoff of validation. Each run reserves it from the budget,
// so it is lowered, as far as the default's times allow, until several runs fit.
func (t *Tuner) choose(w World, candidates []events.Candidate) events.FinalistChosen {
	if study.SameCandidates(t.Validated.Candidates, candidates) && len(t.Rounds) > 1 && len(t.Earlier) > 0 && !t.Earlier[len(t.Earlier)-1].Blind() {
		return t.Validated // its runs still count
	}
	chosen := events.FinalistChosen{Candidates: candidates, Cutoff: t.Plan.Cutoff}
	if room := t.room(w, 1); t.history.Capping && room > 0 {
		var slowest float64
		for _, j := range t.Ended {
			if j.Key == "" || j.Result.Status == run.Optimal {
				slowest = max(slowest, j.Result.Time)
			}
		}
		chosen.Cutoff = min(chosen.Cutoff, max(room/10, min(2*slowest, room/3)))
	}
	return chosen
}
