package hydro

import "fmt"

// formulate writes the scenario as a mixed-integer program. docs/hydro.md
// gives the same model in words.
func (s *scenario) formulate() *program {
	m := &program{}
	// outflow[p][h] collects what leaves reservoir p in hour h, less what enters from other plants.
	outflow := make([][]sum, len(s.stations))
	for p := range outflow {
		outflow[p] = make([]sum, len(s.prices))
	}
	for p, st := range s.stations {
		move := func(h int, flow sum, delay int) {
			outflow[p][h] = append(outflow[p][h], flow...)
			if st.below > 0 && h+delay < len(s.prices) {
				outflow[st.below-1][h+delay] = append(outflow[st.below-1][h+delay], flow.times(-1)...)
			}
		}
		discharge := make([]sum, len(s.prices))
		for h, price := range s.prices {
			var generating []string
			for u, turbine := range st.turbines {
				on, flow := m.commit(turbine, fmt.Sprintf("p%d_t%d", p+1, u+1), h, price)
				generating, discharge[h] = append(generating, on), append(discharge[h], flow...)
			}
			move(h, discharge[h], st.delay)
			if st.ramp > 0 && h > 0 { // surges harm the river below
				change := append(discharge[h-1].times(-1), discharge[h]...)
				m.row(fmt.Sprintf("rise_p%d_%d", p+1, h), change, "<=", st.ramp*st.fullLoad())
				m.row(fmt.Sprintf("fall_p%d_%d", p+1, h), change, ">=", -st.ramp*st.fullLoad())
			}
			for u, pump := range st.pumps {
				on, flow := m.commit(pump, fmt.Sprintf("p%d_u%d", p+1, u+1), h, price)
				move(h, flow.times(-1), 0)
				for t, turbine := range generating { // they share a penstock
					m.row(fmt.Sprintf("mode_p%d_u%d_t%d_%d", p+1, u+1, t+1, h), sum{{1, on}, {1, turbine}}, "<=", 1)
				}
			}
			move(h, sum{{1, fmt.Sprintf("spill_p%d_%d", p+1, h)}}, st.delay)
		}
	}
	for p, st := range s.stations {
		m.balance(st, fmt.Sprintf("p%d", p+1), outflow[p])
	}
	return m
}

// commit adds one machine for one hour, and returns its on/off column and its
// flow. Each segment of the curve opens only once the one before it is full.
func (m *program) commit(unit machine, id string, h int, price float64) (on string, flow sum) {
	name := func(kind string) string { return fmt.Sprintf("%s_%s_%d", kind, id, h) }
	on = m.binary(name("on"))
	flow = sum{{unit.curve[0].flow, on}}
	m.objective = append(m.objective, term{price * unit.curve[0].power, on}, term{-unit.startCost, name("start")})

	started := sum{{1, name("start")}, {-1, on}}
	if h > 0 {
		started = append(started, term{1, fmt.Sprintf("on_%s_%d", id, h-1)})
	}
	m.row(name("startup"), started, ">=", 0)

	open := on
	for k := 1; k < len(unit.curve); k++ {
		width := unit.curve[k].flow - unit.curve[k-1].flow
		segment := name(fmt.Sprint("flow", k))
		flow = append(flow, term{1, segment})
		m.objective = append(m.objective, term{price * (unit.curve[k].power - unit.curve[k-1].power) / width, segment})
		m.row(name(fmt.Sprint("open", k)), sum{{1, segment}, {-width, open}}, "<=", 0)
		if k+1 < len(unit.curve) {
			open = m.binary(name(fmt.Sprint("full", k)))
			m.row(name(fmt.Sprint("fill", k)), sum{{1, segment}, {-width, open}}, ">=", 0)
		}
	}
	return on, flow
}

// balance adds a reservoir. Its columns hold the change in volume since the
// start, which keeps a large lake's numbers on the scale of the flows.
func (m *program) balance(st station, id string, outflow []sum) {
	stored := func(h int) string { return fmt.Sprintf("stored_%s_%d", id, h) }
	for h, out := range outflow {
		least := -st.initial
		if h == len(outflow)-1 {
			least += st.target
		}
		m.bound(stored(h), least, st.capacity-st.initial)
		water := append(sum{{1, stored(h)}}, out...)
		if h > 0 {
			water = append(water, term{-1, stored(h - 1)})
		}
		m.row(fmt.Sprintf("water_%s_%d", id, h), water, "=", st.inflows[h])
	}
}
