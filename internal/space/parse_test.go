package space

import (
	"bytes"
	"encoding/csv"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const exampleIrace = `
dive   "--dive " c (a, "b") | (heur == "on" & rounds>2) || cuts %in% c("all")
cuts   "--cuts=" o (off, root, all)
heur   ""        c (off, on)   # the first values are forbidden together
rounds "-r"      i (1, 3) | !(cuts == 'off')
[forbidden]
"off" == cuts & heur != "on"
[global]
digits = 2
`

const exampleJSON = `{"hyperparameters": [
 {"type": "ordinal", "name": "cuts", "sequence": ["off", "root", "all"], "default_value": "root"},
 {"type": "categorical", "name": "heur", "choices": ["on", "off"], "default": "on"},
 {"type": "categorical", "name": "dive", "choices": ["a", "b"]},
 {"type": "normal_int", "name": "lp/rounds:max", "lower": 1, "upper": 3, "mu": 2, "sigma": 1, "default_value": 2}],
"conditions": [
 {"type": "NEQ", "child": "lp/rounds:max", "parent": "cuts", "value": "off"},
 {"type": "OR", "child": "dive", "conditions": [
  {"type": "IN", "parent": "cuts", "values": ["all"]},
  {"type": "AND", "conditions": [{"type": "EQ", "parent": "heur", "value": "on"}, {"type": "GT", "parent": "lp/rounds:max", "value": 2}]}]}],
"forbiddens": [{"type": "AND", "clauses": [{"type": "EQUALS", "name": "cuts", "value": "off"}, {"type": "IN", "name": "heur", "values": ["off"]}]}]}`

func TestSpellingsOfOneSpace(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(example)
	for _, text := range []string{exampleIrace, exampleJSON, utf16, "\ufeff" + strings.ReplaceAll(example, "\n", "\r\n")} {
		got := strings.Join(everything(mustParse(t, text)), "\n")
		if strings.ReplaceAll(got, " rounds", " lp/rounds:max") != strings.Join(exampleByHand(), "\n") {
			t.Errorf("%s\ngives\n%s", text, got)
		}
	}
}

func TestOldPCS(t *testing.T) {
	got := mustParse(t, "@1:r {x,+}[+]\nn [1,200][10]il\ne [1e-3, 1] [.05]l\nConditionals:\ne|@1:r in {+}\ne | n in {1, 2}").String()
	want := "@1:r categorical {x, +} [+]\nn integer [1, 200] [10] log\ne real [0.001, 1] [0.05] log\n\ne | @1:r in {+} && n in {1, 2}\n"
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestIrace(t *testing.T) {
	s := mustParse(t, `n "--n " i (1, 3)`+"\n"+`k "" i (1, "min(n*2-1, 4)")`)
	want := []string{"k=1 n=1", "k=1 n=2", "k=1 n=3", "k=2 n=2", "k=2 n=3", "k=3 n=2", "k=3 n=3", "k=4 n=3"}
	if got := everything(s); !slices.Equal(got, want) || s.Parameters[0].Switch != "--n " || !s.Guessed {
		t.Errorf("got %q from %+v", got, s.Parameters)
	}
}

// The expected values follow R's rules for NA and precedence.
func TestRConditions(t *testing.T) {
	for condition, want := range map[string]bool{
		`gone == 1`: false, `gone != 1`: false, `!(gone == 1)`: false, `is.na(gone)`: true, `!is.na(n)`: true,
		`!(gone %in% c(1))`: true, `gone == 1 | n == 4`: true, `!(gone == 1 & n == 5)`: true, `!n == 5`: true,
		`n-1-1 == 2`: true, `-n^2 == -16`: true, `-n %% 3 == 2`: true, `2*n %% 3 == 2`: true, `round(n/8) == 0`: true,
		`n %in% 1:4`: true, `n > m`: true, `m == -1`: true, `3 >= n`: false, `as.numeric(m) < 1e-3`: true,
		`a == b`: true, `a != b`: false, `a == "( x"`: true, `a %in% c("y", "gone")`: false, `TRUE`: true,
	} {
		s := mustParse(t, `n "" i (0, 8)
			m "" c (-1, 1)
			a "" c ("( x", y)
			b "" c ("( x", z)
			gone "" c (1, 2) | n == 0
			child "" c (1) | `+condition)
		if _, active := s.Complete(nil)["child"]; active != want {
			t.Errorf("%s is %v", condition, active)
		}
	}
}

func TestBadSpaces(t *testing.T) {
	const ab = "a {x, y} [x]\nb {x, y} [x]\n"
	for text, want := range map[string]string{
		ab + strings.Repeat("b | a == x\n", 3000): "more than 10000 terms",
		"# nothing":                                "no parameters",
		ab + "c integer 1 9":                       "line 3: cannot read",
		ab + "c real [0, 1] [0] lgo":               "line 3: cannot read",
		ab + "c real [0,5, 1] [1]":                 "line 3: cannot read",
		ab + "c real [1, 0] [0]":                   "line 3: parameter \"c\": give the range",
		ab + "c real [0, 1] [1] log":               "line 3: parameter \"c\": a log scale",
		ab + "c {x} [z]":                           `line 3: the default of c cannot be "z"`,
		ab + "a {x} [x]":                           "line 3: a is declared twice",
		ab + "b | a == z\nb | a == x":              `line 3: in "a == z": a cannot be "z"`,
		ab + "b | aa == x":                         "did you mean a?",
		ab + "c | a == x":                          `line 3: unknown parameter "c"`,
		ab + "b | a > x":                           "a is not a number",
		ab + "b | a == x y":                        "line 3",
		ab + "a | b == x\nb | a == x":              "line 3: the condition of a depends on a itself",
		ab + "{a=x, b=x}":                          "line 3: the defaults are forbidden",
		ab + "{" + strings.Repeat("(", 5000) + "}": "nested more than",
		strings.Repeat(" ", maxBytes+1):            "larger than",
		`a "" q (1, 2)`:                            "line 1: cannot read",
		`a "" i (1, "b")`:                          "declared above it",
		`a "" i (1, 2) | system("x")`:              "line 1: the condition of a",
		"a \"\" c (1)\n[forbidden]\na == 1":        "rule out",
		"{\"hyperparameters\":\n[}":                "line 2",
		`{"hyperparameters": [{"name": "a", "type": "normal_float"}]}`: `"lower" and "upper"`,
	} {
		if _, err := Parse("s.pcs", []byte(text)); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "s.pcs: ") {
			t.Errorf("%.80q: got %v, want %q in it", text, err, want)
		}
	}
}

// checkInvariants holds for every space that parses.
func checkInvariants(t *testing.T, s *Space) {
	t.Helper()
	c := throughJSON(t, s).Sample(rand.New(rand.NewPCG(3, 3)))
	if checked, err := s.Check(s.Complete(c)); err != nil || !maps.Equal(checked, c) {
		t.Errorf("the sample %v checks as %v, %v", c, checked, err)
	}
	for _, p := range s.Parameters {
		if !slices.Contains(p.Levels(), p.Default) {
			t.Errorf("%+v has the levels %q", p, p.Levels())
		}
	}
}

func TestPublishedSpaces(t *testing.T) {
	if os.Getenv("MIPTUNE_DATA") == "" {
		t.Skip("MIPTUNE_DATA is not set")
	}
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(os.Getenv("MIPTUNE_DATA"), "spaces", name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	rows, err := csv.NewReader(bytes.NewReader(read("expected.csv"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		t.Run(row[0], func(t *testing.T) {
			s := mustParse(t, string(read(row[0])))
			if strconv.Itoa(len(s.Parameters)) != row[2] {
				t.Errorf("%d parameters, want %s", len(s.Parameters), row[2])
			}
			if again := mustParse(t, s.String()).String(); again != s.String() {
				t.Errorf("String reads back as\n%s", again)
			}
			checkInvariants(t, s)
		})
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{example, exampleIrace, exampleJSON, "n \"\" r,log (1, 9)\nk \"\" r (0, \"n/2\") | n %in% 1:3"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := Parse("fuzz", []byte(text)); err == nil {
			checkInvariants(t, s)
		}
	})
}
