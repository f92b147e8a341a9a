package hydro

// plant is a reservoir and the power house that draws from it.
type plant struct {
	turbines, pumps int     // pumps lift water back from the plant below
	flow            float64 // of a typical turbine at full load, m³/s
	head            float64 // m
	storage         float64 // in hours of all turbines at full load
	inflow          float64 // the yearly mean of its own catchment, as a share of full load
	ramp            float64 // the most that turbine flow may change in an hour, as a share of full load; 0 is no limit
	below           int     // the plant that receives its water, counted from 1; 0 is the sea
	delay           int     // hours that the water takes to get there
}

func (p plant) fullLoad() float64 { return p.flow * float64(p.turbines) }

// topology is a river scheme. Plants come before those that they feed.
type topology struct {
	name   string
	plants []plant
	hours  [4]int // the horizon at each of Sizes; a larger scheme is as hard over a shorter one
}

var topologies = []topology{
	{"lake", []plant{
		{turbines: 4, flow: 18, head: 420, storage: 1500, inflow: 0.35, ramp: 0.55},
	}, [4]int{12, 16, 72, 672}},
	{"river", []plant{
		{turbines: 3, flow: 110, head: 24, storage: 3, inflow: 0.42},
	}, [4]int{16, 20, 168, 1008}},
	{"cascade2", []plant{
		{turbines: 2, flow: 22, head: 380, storage: 1200, inflow: 0.35, below: 2, delay: 1},
		{turbines: 2, flow: 26, head: 140, storage: 2, inflow: 0.06, ramp: 0.7},
	}, [4]int{14, 15, 72, 672}},
	{"cascade3", []plant{
		{turbines: 2, flow: 16, head: 520, storage: 1400, inflow: 0.35, below: 2, delay: 1},
		{turbines: 1, flow: 38, head: 210, storage: 4, inflow: 0.05, below: 3, delay: 2},
		{turbines: 2, flow: 24, head: 90, storage: 2, inflow: 0.06},
	}, [4]int{10, 12, 48, 168}},
	{"fork", []plant{
		{turbines: 1, flow: 24, head: 450, storage: 1300, inflow: 0.35, below: 3, delay: 1},
		{turbines: 1, flow: 19, head: 300, storage: 8, inflow: 0.35, below: 3, delay: 2},
		{turbines: 2, flow: 27, head: 160, storage: 2, inflow: 0.05},
	}, [4]int{10, 12, 48, 168}},
	{"pumped", []plant{
		{turbines: 2, pumps: 2, flow: 40, head: 480, storage: 8, inflow: 0.08, below: 2},
		{turbines: 1, flow: 30, head: 120, storage: 16, inflow: 0.25},
	}, [4]int{10, 14, 48, 336}},
}
