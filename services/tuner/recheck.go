package tuner

import (
	"cmp"
	"slices"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/search"
	"github.com/miptune/miptune/internal/space"
	"github.com/miptune/miptune/services/study"
)

const (
	mostRechecks = 3 // models, for one finalist
	// A finalist may be slower to reach the fault, so it gets so many times as long as the wrong run took.
	leeway = 5

	whyFinalist = "the finalist, where like settings gave a wrong answer"
	whyProven   = "the proven settings, where like settings gave a wrong answer"
)

// nextRecheck has whatever may be recommended repeat a run that went wrong under some of
// its changes. A solver's fault may show on few models, and then validation would miss it.
func (t *Tuner) nextRecheck(w World, finalists []events.Candidate) (search.Trial, bool) {
	if t.Spec.NoValidate {
		return search.Trial{}, false
	}
	trial, due := t.recheck(finalists, whyFinalist)
	if !due && t.Proven != nil {
		trial, due = t.recheck(t.Proven.Validated.Candidates, whyProven)
	}
	return trial, due && t.room(w, 1) >= trial.Cap
}

// recheck returns a run that one of the candidates still owes.
func (t *Tuner) recheck(candidates []events.Candidate, why string) (search.Trial, bool) {
	for _, c := range candidates {
		key := c.Settings.Key()
		for _, wrong := range t.wrongRunsLike(c.Settings) {
			if t.history.Banned[key] || t.repeated(key, wrong) {
				continue
			}
			trial := search.Trial{Model: wrong.Model, Config: c.Settings, Seed: wrong.Seed, Cap: t.Plan.Cutoff, Why: why}
			if t.history.Capping {
				trial.Cap = min(trial.Cap, leeway*max(wrong.Result.Time, t.Plan.Typical/t.rate()))
			}
			return trial, true
		}
	}
	return search.Trial{}, false
}

// repeated reports whether the settings with this key have had a fair chance to go wrong as a run did.
func (t *Tuner) repeated(key string, wrong *study.Job) bool {
	return slices.ContainsFunc(t.Ended, func(j *study.Job) bool {
		fair := j.Result.Finished() || j.Phase != events.Search && j.Result.Status != run.Crashed // the search caps early
		return j.Key == key && j.Model == wrong.Model && j.Seed == wrong.Seed && fair
	})
}

func (t *Tuner) owes(candidates []events.Candidate) bool {
	_, due := t.recheck(candidates, "")
	return due
}

// cleared reports whether no candidate is disqualified or owes a recheck.
func (t *Tuner) cleared(candidates []events.Candidate) bool {
	return !t.owes(candidates) && !slices.ContainsFunc(candidates, func(c events.Candidate) bool { return t.history.Banned[c.Settings.Key()] })
}

// wrongRunsLike lists the wrong answers that share most changes with c, one to a model.
func (t *Tuner) wrongRunsLike(c space.Config) (like []*study.Job) {
	cited := map[int]bool{}
	for _, d := range t.Disqualified {
		cited[d.Job] = true
	}
	var wrong []*study.Job
	for _, j := range t.Ended {
		if cited[j.Job] && j.Result.Status != run.Crashed && j.Result.Status != run.Refused && c.Shared(j.Settings) > 0 {
			wrong = append(wrong, j)
		}
	}
	slices.SortStableFunc(wrong, func(a, b *study.Job) int { return cmp.Compare(c.Shared(b.Settings), c.Shared(a.Settings)) })
	for _, j := range wrong {
		if len(like) < mostRechecks && !slices.ContainsFunc(like, func(k *study.Job) bool { return k.Model == j.Model }) {
			like = append(like, j)
		}
	}
	return like
}

// rechecked returns the first settings to be rechecked since the search ended, or nil.
// They stay the basis of the finalist: the next leader would most likely share their fault.
func (t *Tuner) rechecked() (first space.Config) {
	for _, j := range slices.Backward(t.Jobs) {
		if j.Phase == events.Search {
			break
		}
		if j.Why == whyFinalist {
			first = j.Settings
		}
	}
	return first
}

// mended takes one change back from disqualified settings, if that leaves any that have not failed.
// A recheck that timed out counts as failed here, since it may have been too slow to reach the fault.
func (t *Tuner) mended(c space.Config) space.Config {
	if !t.history.Banned[c.Key()] {
		return c
	}
	failed := func(key string) bool {
		return t.history.Banned[key] || t.history.Capping && slices.ContainsFunc(t.Ended, func(j *study.Job) bool {
			return j.Key == key && j.Why == whyFinalist && j.Result.Status == run.Timeout
		})
	}
	for _, p := range t.Spec.Space.Parameters {
		if fewer := t.Spec.Space.With(c, p.Name, p.Default); len(fewer) > 0 && t.Spec.Space.Allowed(fewer) && !failed(fewer.Key()) {
			return fewer
		}
	}
	return c
}
