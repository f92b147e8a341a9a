package hydro

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/miptune/miptune/internal/mip"
)

func text(t *testing.T, g Genes, o Options) string {
	t.Helper()
	var b strings.Builder
	if err := Write(&b, g, o); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func model(t *testing.T, g Genes, o Options) *mip.Model {
	t.Helper()
	m, err := mip.Read(g.Name()+Suffix, strings.NewReader(text(t, g, o)))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// simulate runs the scheme hour by hour with the first turbine of the first
// plant at the given point of its curve (-1 is off), and spills what won't fit.
func simulate(s *scenario, point int) (columns map[string]float64, revenue float64) {
	columns = map[string]float64{}
	arriving := map[[2]int]float64{}
	for p, st := range s.stations {
		volume := st.initial
		for h, price := range s.prices {
			released := 0.0
			if unit := st.turbines[0]; p == 0 && h == 1 && point >= 0 {
				released, revenue = unit.curve[point].flow, price*unit.curve[point].power-unit.startCost
				columns["on_p1_t1_1"], columns["start_p1_t1_1"] = 1, 1
				for k := 1; k <= point; k++ {
					columns[fmt.Sprintf("flow%d_p1_t1_1", k)] = unit.curve[k].flow - unit.curve[k-1].flow
					columns[fmt.Sprintf("full%d_p1_t1_1", k)] = 1
				}
			}
			volume += st.inflows[h] + arriving[[2]int{p + 1, h}] - released
			spill := max(0, volume-st.capacity)
			volume -= spill
			arriving[[2]int{st.below, h + st.delay}] += released + spill
			columns[fmt.Sprintf("spill_p%d_%d", p+1, h)] = spill
			columns[fmt.Sprintf("stored_p%d_%d", p+1, h)] = volume - st.initial
		}
	}
	return columns, revenue
}

func check(m *mip.Model, columns map[string]float64) mip.Check {
	var x []float64
	for _, name := range m.Names() {
		x = append(x, columns[name])
	}
	return m.Check(x)
}

const rounding = 1e-3 // the file keeps four decimals

func TestStandingIdleIsFeasible(t *testing.T) {
	for i, g := range Family(60) {
		o := Options{Size: Sizes()[i/6%3], Seed: uint64(i)}
		s, _ := newScenario(g, o)
		columns, _ := simulate(s, -1)
		if c := check(model(t, g, o), columns); c.Violation > rounding || c.Objective != 0 {
			t.Errorf("%s %s: %+v", g.Name(), o.Size, c)
		}
	}
}

func TestModelAgreesWithSimulation(t *testing.T) {
	for _, topology := range Topologies() {
		g, o := Genes{topology, 25}, Options{Size: "medium"}
		s, _ := newScenario(g, o)
		m := model(t, g, o)
		for point := range hillChart {
			columns, revenue := simulate(s, point)
			if c := check(m, columns); c.Violation > rounding || math.Abs(c.Objective-revenue) > 0.01 {
				t.Errorf("%s at point %d: %+v, want revenue %v", topology, point, c, revenue)
			}
		}
		for _, dodged := range []string{"start_p1_t1_1", "on_p1_t1_1", "full1_p1_t1_1"} {
			columns, _ := simulate(s, 2)
			if delete(columns, dodged); check(m, columns).Violation < 0.1 {
				t.Errorf("%s: a schedule passes without %s", topology, dodged)
			}
		}
	}
}

func TestPowerCurvesAreNotConcave(t *testing.T) {
	s, _ := newScenario(Genes{"lake", 0}, Options{Size: "tiny"})
	c := s.stations[0].turbines[0].curve
	if (c[1].power-c[0].power)/(c[1].flow-c[0].flow) >= (c[2].power-c[1].power)/(c[2].flow-c[1].flow) {
		t.Errorf("the slope does not rise along %v", c)
	}
}

func TestSizes(t *testing.T) {
	for _, g := range Family(len(Topologies())) {
		rows := 0
		for _, size := range Sizes() {
			s := model(t, g, Options{Size: size}).Sizes()
			if s.Rows <= rows || s.Sense != "max" || s.Binaries == 0 || size == "tiny" && max(s.Rows, s.Columns) > 1000 {
				t.Errorf("%s %s: %+v", g.Topology, size, s)
			}
			rows = s.Rows
		}
	}
}

func TestGenesAndSeedDetermineTheModel(t *testing.T) {
	body := func(period int, seed uint64) string {
		_, rest, _ := strings.Cut(text(t, Genes{"pumped", period}, Options{Size: "tiny", Seed: seed}), "\n")
		return rest
	}
	if first := body(7, 1); first != body(7, 1) || first == body(8, 1) || first == body(7, 2) {
		t.Error("the model must change with period and seed, and with nothing else")
	}
}

func TestFamily(t *testing.T) {
	for count := range weeks*len(topologies) + 1 {
		seen, uses := map[Genes]bool{}, map[string]int{}
		for _, g := range Family(count) {
			if parsed, ok := ParseName(g.Name()); !ok || parsed != g || seen[g] {
				t.Fatalf("Family(%d): %v repeats or does not parse", count, g)
			}
			seen[g] = true
			uses[g.Topology]++
		}
		if len(seen) != count || uses["lake"]-uses["pumped"] > 1 {
			t.Fatalf("Family(%d): %d genes, %v", count, len(seen), uses)
		}
	}
	if got, want := Family(4), []Genes{{"lake", 0}, {"river", 13}, {"cascade2", 26}, {"cascade3", 39}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for _, stem := range []string{"", "w52-lake", "w7-lake", "07-lake", "w07-sea"} {
		if _, ok := ParseName(stem); ok {
			t.Errorf("%q parses", stem)
		}
	}
}

func TestBadOptionsNameTheChoices(t *testing.T) {
	for want, err := range map[string]error{
		"cascade3":    Write(&bytes.Buffer{}, Genes{"sea", 0}, Options{Size: "tiny"}),
		"0 to 51":     Write(&bytes.Buffer{}, Genes{"lake", 52}, Options{Size: "tiny"}),
		"tiny, small": Write(&bytes.Buffer{}, Genes{"lake", 0}, Options{Size: "huge"}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}

func TestHiGHSSolvesTheFile(t *testing.T) {
	highs, err := exec.LookPath("highs")
	if err != nil {
		t.Skip("highs is not on PATH")
	}
	solve := exec.CommandContext(t.Context(), highs, "model"+Suffix)
	solve.Dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(solve.Dir, "model"+Suffix), []byte(text(t, Genes{"pumped", 30}, Options{Size: "tiny"})), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := solve.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("Optimal")) {
		t.Errorf("%v\n%s", err, out)
	}
}
