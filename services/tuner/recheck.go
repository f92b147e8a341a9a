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

// mostRechecks bounds the models on which one finalist is rechecked.
const mostRechecks = 3

// nextRecheck has the finalist repeat a run that went wrong under some of its changes.
// A solver's fault may show on few models, and then validation would miss it.
func (t *Tuner) nextRecheck(w World) (search.Trial, bool) {
	if len(t.Disqualified) == 0 {
		return search.Trial{}, false
	}
	limit := t.choose(w, nil).Cutoff
	for _, finalist := range t.finalists() {
		key := finalist.Settings.Key()
		for _, wrong := range t.wrongRunsLike(finalist.Settings) {
			repeated := slices.ContainsFunc(t.Ended, func(j *study.Job) bool {
				return j.Key == key && j.Model == wrong.Model && j.Seed == wrong.Seed && (j.Phase == events.Witness || j.Result.Finished())
			})
			if !repeated && !t.Banned(key) {
				why := "the finalist, where like settings gave a wrong answer"
				return search.Trial{Model: wrong.Model, Config: finalist.Settings, Seed: wrong.Seed, Cap: limit, Why: why}, t.room(w, 1) >= limit
			}
		}
	}
	return search.Trial{}, false
}

// wrongRunsLike lists the wrong answers that share most changes with c, one to a model.
func (t *Tuner) wrongRunsLike(c space.Config) (like []*study.Job) {
	shared := func(j *study.Job) (n int) {
		for name, value := range j.Settings {
			if c[name] == value {
				n++
			}
		}
		return n
	}
	var wrong []*study.Job
	for _, j := range t.Ended {
		cited := slices.ContainsFunc(t.Disqualified, func(d events.ConfigurationDisqualified) bool { return d.Job == j.Job })
		if cited && j.Result.Status != run.Crashed && j.Result.Status != run.Refused && shared(j) > 0 {
			wrong = append(wrong, j)
		}
	}
	slices.SortStableFunc(wrong, func(a, b *study.Job) int { return cmp.Compare(shared(b), shared(a)) })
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
		if j.Phase == events.Witness && j.Key != "" {
			first = j.Settings
		}
	}
	return first
}

// mended takes one change back from disqualified settings, if that leaves any that are not.
func (t *Tuner) mended(c space.Config) space.Config {
	if !t.Banned(c.Key()) {
		return c
	}
	for _, p := range t.Spec.Space.Parameters {
		if fewer := t.Spec.Space.With(c, p.Name, p.Default); len(fewer) > 0 && t.Spec.Space.Allowed(fewer) && !t.Banned(fewer.Key()) {
			return fewer
		}
	}
	return c
}
