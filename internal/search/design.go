package search

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/miptune/miptune/internal/space"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A rival is a configuration that might replace the centre.
type rival struct {
	config space.Config
	key    string       // of config, if it is from a list
	moved  string       // the parameter that leads to it, unless it is from a list
	move   space.Config // that one's new value, and those of any that it makes active
	inputs inputs
	cost   normal // in logs, less the centre's
}

// from makes the rival's move from another configuration.
func (r rival) from(s *space.Space, c space.Config) space.Config {
	moved := space.Config{}
	maps.Copy(moved, c)
	maps.Copy(moved, r.move)
	return s.Normal(moved)
}

const (
	mostRivals = 512
	stride     = 20  // the most parameters that a trial moves away from the centre
	jitter     = 0.4 // chance in what is at stake, which keeps the trials between two fits apart
)

// neighbours are the configurations one change from the centre, the most promising first.
func (p *posterior) neighbours(usable func(space.Config) bool) (rivals []rival) {
	add := func(name string, move space.Config) {
		if c := (rival{move: move}).from(p.space, p.centre); usable(c) {
			r := p.rival(c, p.of(c))
			r.moved, r.move = name, move
			rivals = append(rivals, r)
		}
	}
	active := p.space.Complete(p.centre)
	for i, parameter := range p.space.Parameters {
		name, parent := parameter.Name, p.space.IsParent(parameter.Name)
		for _, l := range p.levels[i] {
			if present, ok := active[name]; !ok || present == l.value || !p.inFocus(l) {
				continue
			}
			add(name, space.Config{name: l.value})
			// A parent may be worth moving only for what its children can then do.
			if parent {
				move := space.Config{name: l.value}
				for child := range p.space.Complete(p.space.With(p.centre, name, l.value)) {
					if _, was := active[child]; was {
						continue
					}
					if best := p.favourite(child); best.terms != nil {
						move[child] = best.value
					}
				}
				if len(move) > 1 {
					add(name, move)
				}
			}
		}
	}
	slices.SortStableFunc(rivals, func(a, b rival) int { return cmp.Compare(a.cost.mean, b.cost.mean) })
	return rivals
}

// favourite is a parameter's best value, interactions apart.
func (p *posterior) favourite(name string) level {
	return lowest(p.levels[p.index[name]], func(l level) (effect float64) {
		for _, t := range l.terms {
			effect += p.estimates[t].effect.mean
		}
		return effect
	})
}

func (p *posterior) rival(c space.Config, terms []int) rival {
	in, known := p.point(terms)
	return rival{config: c, inputs: in, cost: p.shared.sum(in).plus(known)}
}

// design values trials on one model by what they would tell, for their cost.
//
// Choosing between the centre and a rival has an expected loss, which falls by
// φ(z)/2σ for each unit of variance that their difference loses. A trial's outcome
// takes away its squared covariance with that difference, over its own variance.
// Summed over the rivals, the gain is thus a ratio of two quadratic forms in the
// trial's inputs. Trials with many changes usually win, as in a fractional factorial.
type design struct {
	*posterior
	model gaussian
	gain  *mat.Dense
}

func newDesign(p *posterior, model *member, rivals []rival, rng *rand.Rand) design {
	stakes := mat.NewDense(p.size, p.size, nil)
	for _, r := range rivals[:min(len(rivals), mostRivals)] {
		if len(r.inputs) == 0 {
			continue
		}
		stake := math.Exp(r.cost.logDensity(0)) * math.Pow(rng.ExpFloat64(), jitter)
		for _, a := range r.inputs {
			row := stakes.RawRowView(a.column)
			for _, b := range r.inputs {
				row[b.column] += stake * a.x * b.x
			}
		}
	}
	d := design{p, model.gaussian, &mat.Dense{}}
	d.gain.Product(model.cross, stakes, model.cross.T())
	return d
}

// worth counts the noise twice, since a capped run tells less, and the cost twice,
// since the model is truest among good trials.
func (d design) worth(gain float64, cost normal) float64 {
	return math.Log(max(gain, 1e-300)/(cost.variance+2*d.noise)) - 2*cost.mean
}

// outcome is the log cost of a configuration on the model, with the inputs behind it.
func (d design) outcome(c space.Config) (inputs, normal) {
	in, known := d.point(d.of(c))
	in = append(in, input{levelColumn, 1})
	return in, d.model.sum(in).plus(known)
}

func (d design) worthOf(c space.Config) float64 {
	in, cost := d.outcome(c)
	m := d.moves(d.of(c))
	return d.worth(in.square(d.gain), cost.plus(normal{0, m.covariance(m)}))
}

// pick returns the best of some configurations.
func (d design) pick(options []space.Config) space.Config {
	return lowest(options, func(c space.Config) float64 { return -d.worthOf(c) })
}

// build adds changes to the centre while they make a better trial. It screens
// them as if they did not interact, which needs only two products for each step.
func (d design) build(neighbours []rival, usable func(space.Config) bool) (space.Config, bool) {
	best, most := d.centre, math.Inf(-1)
	if usable(best) {
		most = d.worthOf(best)
	}
	left := slices.Clone(neighbours)
	gains, spreads := make([]float64, d.size), make([]float64, d.size)
	for step := 0; step < stride && len(left) > 0; step++ {
		in, cost := d.outcome(best)
		clear(gains)
		clear(spreads)
		for _, i := range in {
			floats.AddScaled(gains, i.x, d.gain.RawRowView(i.column))
			floats.AddScaled(spreads, i.x, d.model.covariance.RawRowView(i.column))
		}
		gain := in.dot(gains)
		screen := func(r rival) float64 {
			after := cost.plus(d.model.sum(r.inputs)).plus(normal{0, 2 * r.inputs.dot(spreads)})
			return -d.worth(gain+2*r.inputs.dot(gains)+r.inputs.square(d.gain), after)
		}
		next := lowest(left, screen)
		if -screen(next) <= most {
			break
		}
		left = slices.DeleteFunc(left, func(r rival) bool { return r.moved == next.moved })
		c := next.from(d.space, best)
		if worth := d.worthOf(c); worth > most && usable(c) {
			best, most = c, worth
		}
	}
	return best, !math.IsInf(most, -1)
}
