package space

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const example = `
lp/rounds:max integer [1, 3] [2]
cuts ordinal {off, root, all} [root] # where to cut
heur categorical {on, off} [on]
dive categorical {a, b} [a]

lp/rounds:max | cuts > off
dive | heur == on && lp/rounds:max > 2 || cuts in {all}
{cuts=off, heur=off}
`

func mustParse(t testing.TB, text string) *Space {
	t.Helper()
	s, err := Parse("test", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// everything lists a space's configurations in full, so that defaults don't matter.
func everything(s *Space) (keys []string) {
	for c := range s.All() {
		keys = append(keys, s.Complete(c).Key())
	}
	slices.Sort(keys)
	return keys
}

// exampleByHand is everything(example), worked out without the package's logic.
func exampleByHand() []string {
	keys := map[string]bool{}
	for i := range 3 * 2 * 3 * 2 {
		cuts, heur, rounds, dive := []string{"off", "root", "all"}[i%3], []string{"on", "off"}[i/3%2], i/6%3+1, "ab"[i/18:][:1]
		key := "cuts=" + cuts
		if heur == "on" && cuts != "off" && rounds > 2 || cuts == "all" {
			key += " dive=" + dive
		}
		if key += " heur=" + heur; cuts != "off" {
			key += fmt.Sprint(" lp/rounds:max=", rounds)
		}
		if cuts != "off" || heur != "off" {
			keys[key] = true
		}
	}
	return slices.Sorted(maps.Keys(keys))
}

func TestAll(t *testing.T) {
	s := mustParse(t, example)
	if got, want := everything(s), exampleByHand(); !slices.Equal(got, want) || s.Size() != 36 {
		t.Errorf("size %v, got %q, want %q", s.Size(), got, want)
	}
	if p := s.Parameters[0]; p.Name != "cuts" || p.Help != "where to cut" {
		t.Errorf("the first parameter is %+v", p)
	}
}

func TestSampleReachesAllAndNothingElse(t *testing.T) {
	s, rng, seen := mustParse(t, example), rand.New(rand.NewPCG(1, 1)), map[string]bool{}
	for range 1000 {
		c := s.Sample(rng)
		if seen[s.Complete(c).Key()] = true; !maps.Equal(c, s.Normal(c)) {
			t.Fatalf("%v is not in normal form", c)
		}
	}
	if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, exampleByHand()) {
		t.Errorf("got %q", got)
	}
}

func TestSampleWhereNearlyAllIsForbidden(t *testing.T) {
	s := mustParse(t, "a real [0, 1] [0]\nb real [0, 1] [0]\n{a > 0}")
	if c := s.Sample(rand.New(rand.NewPCG(1, 1))); len(c) != 1 || c["b"] == "" {
		t.Errorf("got %v", c)
	}
}

func TestNeighboursAreTheAllowedSingleChanges(t *testing.T) {
	s := mustParse(t, example)
	for c := range s.All() {
		var got, want []string
		for _, n := range s.Neighbours(c) {
			got = append(got, n.Key())
		}
		for _, p := range s.Parameters {
			for _, level := range p.Levels() {
				if n := s.With(c, p.Name, level); s.Allowed(n) && !maps.Equal(n, c) {
					want = append(want, n.Key())
				}
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%v: got %q, want %q", c, got, want)
		}
	}
}

func TestCheck(t *testing.T) {
	s := mustParse(t, example+"effort real [0, 1] [0.5]\nmode categorical {-1, 0, 1} [-1]")
	for _, test := range []struct {
		config Config
		want   string
	}{
		{Config{"Heur": "FALSE", "effort": " 2.50e-1", "lp/rounds:max": "3.0"}, "effort=0.25 heur=off lp/rounds:max=3"},
		{Config{"cuts": "off", "lp/rounds:max": "3", "effort": "0.50"}, "cuts=off"},
		{Config{"huer": "on"}, `unknown parameter "huer": did you mean heur?`},
		{Config{"mode": "true"}, `mode cannot be "true": use one of {-1, 0, 1}`},
		{Config{"lp/rounds:max": "1.5"}, `lp/rounds:max cannot be "1.5": use a whole number in [1, 3]`},
		{Config{"effort": "NaN"}, `effort cannot be "NaN": use a number in [0, 1]`},
		{Config{"cuts": "off", "heur": "no"}, "the space forbids {cuts=off, heur=off}: change one of these settings"},
	} {
		c, err := s.Check(test.config)
		got := c.Key()
		if err != nil {
			got = err.Error()
		}
		if got != test.want {
			t.Errorf("%v: got %q, want %q", test.config, got, test.want)
		}
	}
}

func TestKeyIsUnambiguous(t *testing.T) {
	if (Config{"a": "1 b=2"}).Key() == (Config{"a": "1", "b": "2"}).Key() {
		t.Error("two configurations share a key")
	}
}

func TestLevels(t *testing.T) {
	for declaration, want := range map[string]string{
		"integer [-1, 2] [0]":           "-1 0 1 2",
		"integer [0, 60] [1]":           "0 1 20 30 40 50 60",
		"integer [1, 1000000] [70] log": "1 10 70 1000 10000 100000 1000000",
		"real [0, 1] [0.5]":             "0 0.167 0.333 0.5 0.667 0.833 1",
		"real [1000, 1000.6] [1000]":    "1000 1000.1 1000.2 1000.3 1000.4 1000.5 1000.6",
		"real [2, 2] [2]":               "2",
	} {
		p := mustParse(t, "x "+declaration).Parameters[0]
		if got := strings.Join(p.Levels(), " "); got != want {
			t.Errorf("%s: got %s, want %s", declaration, got, want)
		}
	}
}

func TestDrawIsUniformInUnit(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, p := range mustParse(t, "a real [1e-6, 1] [1] log\nb integer [0, 2] [0]\nc real [-5, 1] [0]\nd ordinal {x, y, z} [x]").Parameters {
		var mean float64
		for range 4000 {
			mean += p.Unit(p.Draw(rng)) / 4000
		}
		if math.Abs(mean-0.5) > 0.02 {
			t.Errorf("%s: the mean position is %v", p.Name, mean)
		}
	}
}

func TestEdit(t *testing.T) {
	s := mustParse(t, example+"limit integer [1, 3] [2] log")
	edited, err := s.Edit(Config{"cuts": "all", "lp/rounds:max": "5", "heur": "auto", "limit": "-1"}, []string{"cuts"},
		[]Parameter{{Name: "new", Kind: Real, High: 1, Default: "0.50", Condition: "cuts == off"}})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := edited.Complete(nil).Key(), "dive=a heur=auto limit=-1 lp/rounds:max=5"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := edited.Check(Config{"cuts": "off"}); err == nil || !strings.Contains(err.Error(), "fixed at all") {
		t.Errorf("setting a dropped parameter gave %v", err)
	}
	if !slices.Equal(everything(throughJSON(t, edited)), everything(edited)) {
		t.Error("JSON loses the edit")
	}
	if s.String() != mustParse(t, example+"limit integer [1, 3] [2] log").String() {
		t.Error("Edit changed its receiver")
	}
	if _, err := s.Edit(Config{"cuts": "off", "heur": "off"}, nil, nil); err == nil {
		t.Error("forbidden defaults pass")
	}
}

func throughJSON(t *testing.T, s *Space) *Space {
	t.Helper()
	data, err := json.Marshal(s)
	var back Space
	if err != nil || json.Unmarshal(data, &back) != nil || back.String() != s.String() {
		t.Fatalf("%s does not read back: %v", data, err)
	}
	return &back
}

func TestUnmarshalValidates(t *testing.T) {
	if json.Unmarshal([]byte(`{"parameters":[{"name":"a","kind":"real","high":1,"default":"2"}]}`), new(Space)) == nil {
		t.Error("a default out of range passes")
	}
}

func BenchmarkWith(b *testing.B) {
	var text strings.Builder
	for i := range 100 {
		fmt.Fprintf(&text, "p%d {on, off} [on]\nc%[1]d [0, 1] [0]\nc%[1]d | p%[1]d == on\n", i)
	}
	s, c := mustParse(b, text.String()), Config{"p1": "off", "c2": "1", "c3": "0.5"}
	for b.Loop() {
		s.With(c, "p2", "off")
	}
}
