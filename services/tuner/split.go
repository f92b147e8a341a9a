package tuner

import (
	"fmt"
	"path"
	"slices"

	"github.com/fvbommel/sortorder"
	"github.com/miptune/miptune/events"
)

// split chooses the models to hold out. Neighbouring schedules are near-duplicates,
// so it takes whole folders, or else one block, and never a random sample.
func split(models []events.ModelRegistered, spec *events.TuningRequested) (s events.ModelsSplit) {
	for i, m := range models {
		if m.Train {
			s.Train = append(s.Train, i)
		}
		if m.Test {
			s.Test = append(s.Test, i)
		}
	}
	switch {
	case spec.NoValidate:
		s.Test, s.Rule = nil, "nothing is held out"
	case len(s.Train) == 0:
		s.Rule = "all models serve the comparison"
	case len(s.Train) == 1 && len(s.Test) == 0 || slices.Equal(s.Train, s.Test):
		s.Test, s.Rule = s.Train, "validation uses fresh seeds, so the result holds for the given models only"
	case len(s.Test) > 0:
		// A model named for both goes to the validation, unless the search would have none.
		if train := slices.DeleteFunc(slices.Clone(s.Train), func(i int) bool { return models[i].Test }); len(train) > 0 {
			s.Train = train
		} else {
			s.Test = slices.DeleteFunc(s.Test, func(i int) bool { return models[i].Train })
		}
		s.Rule = "validation uses the models that were named for it"
	default:
		s.Train, s.Test, s.Rule = holdOut(models, s.Train)
	}
	return s
}

func holdOut(models []events.ModelRegistered, all []int) (train, test []int, rule string) {
	folder := func(i int) string { return path.Dir(models[i].Name) }
	slices.SortStableFunc(all, func(a, b int) int {
		if folder(a) != folder(b) {
			return sortorder.NaturalCompare(folder(a), folder(b))
		}
		return sortorder.NaturalCompare(models[a].Name, models[b].Name)
	})
	n := len(all)
	block := n - min(n/2, max(4, n*3/10))
	// Cut at the boundary between folders that is nearest to the block, if one is at all fair.
	cut := 0
	for i := max(1, n/3); i <= n-(n-block+1)/2; i++ {
		if folder(all[i-1]) != folder(all[i]) && (cut == 0 || max(i-block, block-i) < max(cut-block, block-cut)) {
			cut = i
		}
	}
	if cut > 0 {
		return all[:cut], all[cut:], fmt.Sprintf("held out: whole folders, from %s on", folder(all[cut]))
	}
	return all[:block], all[block:], fmt.Sprintf("held out: the last in name order, from %s on", models[all[block]].Name)
}
