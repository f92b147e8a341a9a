package hydro

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// scenario is everything that a model is made from. Flows are in m³/s, and
// volumes in m³/s × hours, so that an hour's flow is also a volume.
type scenario struct {
	prices   []float64 // per MWh, for each hour
	stations []station
}

// station is a plant with its machines and its water for the horizon.
type station struct {
	plant
	turbines, pumps           []machine
	inflows                   []float64
	capacity, initial, target float64
}

// machine is a turbine or a pump. It is off, or somewhere on its curve.
type machine struct {
	curve     []point // from the least flow to the most; a pump has one point
	startCost float64
}

type point struct{ flow, power float64 } // m³/s, MW

const megawatts = 9.81e-3 // of 1 m³/s falling 1 m

// hillChart is a Francis turbine's efficiency by share of full load. Power
// rises fastest out of the poor part-load range, so the curve is not concave.
var hillChart = []struct{ load, efficiency float64 }{{0.4, 0.80}, {0.6, 0.83}, {0.85, 0.93}, {1, 0.90}}

func newScenario(g Genes, o Options) (*scenario, error) {
	if err := g.check(); err != nil {
		return nil, err
	}
	size := slices.Index(Sizes(), o.Size)
	if size < 0 {
		return nil, fmt.Errorf("unknown size %q: use one of %s", o.Size, strings.Join(Sizes(), ", "))
	}
	t := topologies[slices.Index(Topologies(), g.Topology)]
	prices, err := marketPrices(o, g.Period, t.hours[size])
	if err != nil {
		return nil, err
	}
	runoff, err := relativeRunoff(o, g.Period, t.hours[size])
	if err != nil {
		return nil, err
	}
	s := &scenario{prices: prices}
	machines, levels := stream(o.Seed, "machines", t.name), stream(o.Seed, "levels", g.Name())
	for _, p := range t.plants {
		st := station{plant: p}
		st.equip(machines)
		st.fill(g.Period, runoff, levels)
		s.stations = append(s.stations, st)
	}
	return s, nil
}

// equip builds the machines, which differ a little as those of a real plant do.
func (st *station) equip(rng *rand.Rand) {
	for range st.plant.turbines {
		full, wear := st.flow*between(rng, 0.8, 1.2), between(rng, 0.98, 1)
		m := machine{startCost: full * st.head * megawatts * between(rng, 3, 6)}
		for _, h := range hillChart {
			m.curve = append(m.curve, point{full * h.load, full * h.load * st.head * megawatts * h.efficiency * wear})
		}
		st.turbines = append(st.turbines, m)
	}
	for range st.plant.pumps {
		flow := st.flow * between(rng, 0.7, 0.85)
		power := flow * st.head * megawatts / between(rng, 0.89, 0.92)
		st.pumps = append(st.pumps, machine{[]point{{flow, -power}}, power * between(rng, 3, 6)})
	}
}

// seasonalStorage is the size, in hours, from which a reservoir carries water
// between seasons. A smaller one ends the horizon as full as it began.
const seasonalStorage = 500

// fill sets the inflows and the levels at both ends of the horizon. The target
// never needs more than the plant's own inflow, so doing nothing is feasible.
func (st *station) fill(week int, runoff []float64, rng *rand.Rand) {
	full, total := st.fullLoad(), 0.0
	for _, r := range runoff {
		st.inflows = append(st.inflows, full*st.inflow*r)
		total += full * st.inflow * r
	}
	st.capacity = full * st.storage
	st.initial = st.capacity * between(rng, 0.35, 0.65)
	st.target = st.initial
	if st.storage >= seasonalStorage { // fullest in early autumn, and drawn hardest in winter
		st.initial = st.capacity * (0.55 + 0.35*season(week, 39))
		release := full * st.inflow * float64(len(runoff)) * (1 + 0.3*season(week, 2)) * between(rng, 0.85, 1.15)
		st.target = min(max(st.initial+total-release, 0), st.capacity)
	}
}

// season is 1 in the peak week and -1 half a year away.
func season(week, peak int) float64 { return math.Cos(2 * math.Pi * float64(week-peak) / weeks) }

func between(rng *rand.Rand, low, high float64) float64 { return low + (high-low)*rng.Float64() }

// marketPrices returns hourly prices. The synthetic ones start on a Monday and
// have morning and evening peaks, a solar dip in summer and cheap weekends.
func marketPrices(o Options, week, hours int) ([]float64, error) {
	rng := stream(o.Seed, "prices", week)
	if o.Prices != nil {
		return o.Prices.window(week, hours, rng)
	}
	winter := season(week, 2)
	level := (80 + 15*winter) * between(rng, 0.85, 1.15)
	prices, noise := make([]float64, hours), 0.0
	for h := range prices {
		around := func(hour, width float64) float64 { return math.Exp(-math.Pow((float64(h%24)-hour)/width, 2)) }
		shape := 0.85 + 0.35*around(8, 2) + 0.55*around(19, 2.5) - 0.2*around(3, 3) - (0.15-0.25*winter)*around(13, 3)
		if h/24%7 >= 5 {
			shape *= 0.8
		}
		noise = 0.8*noise + 0.05*rng.NormFloat64()
		prices[h] = level * (shape + noise)
	}
	return prices, nil
}

// relativeRunoff returns hourly inflows as multiples of their yearly mean. The
// synthetic ones follow a snow-fed river: high in early summer, and by day.
func relativeRunoff(o Options, week, hours int) ([]float64, error) {
	rng := stream(o.Seed, "inflows", week)
	if o.Inflows != nil {
		return o.Inflows.relativeWindow(week, hours, rng)
	}
	melt := season(week, 25)
	runoff, weather := make([]float64, hours), 0.15*rng.NormFloat64()
	for h := range runoff {
		weather = 0.98*weather + 0.03*rng.NormFloat64()
		daily := 0.1 * max(melt, 0) * math.Cos(2*math.Pi*float64(h-17)/24)
		runoff[h] = (1 + 0.55*melt) * math.Exp(weather+daily)
	}
	return runoff, nil
}
