package test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/solver"
	"github.com/miptune/miptune/services/audit"
)

// audit wants a problem whose text holds want, or none if that is empty.
func (s *site) audit(flags, want string) (r audit.Report) {
	s.Helper()
	p := s.start("miptune audit --json " + flags)
	p.decode(&r)
	if r.OK != (want == "") || r.OK != (p.wait() == 0) || !strings.Contains(strings.Join(r.Problems, "\n"), want) {
		s.Fatalf("audit %s: got %+v, want %q", flags, r, want)
	}
	return r
}

// archiveLine is a message in a backup.
type archiveLine struct {
	Subject string `json:"subject"`
	Parts   string `json:"parts"`
	Data    []byte `json:"data"`
}

func (s *site) unpack(name string) (lines []archiveLine) {
	z, err := zstd.NewReader(strings.NewReader(s.read(name)))
	check(s, err)
	defer z.Close()
	for decoder := json.NewDecoder(z); decoder.More(); {
		var line archiveLine
		check(s, decoder.Decode(&line))
		lines = append(lines, line)
	}
	return lines[1:]
}

func (s *site) pack(name string, lines []archiveLine) {
	var text []byte
	c := events.Contents{Format: 1}
	for _, line := range lines {
		if c.Events++; line.Parts != "" {
			c.Events, c.Parts = c.Events-1, c.Parts+1
		}
		data, _ := json.Marshal(line)
		text = append(text, data...)
	}
	head, _ := json.Marshal(c)
	s.write(name, string(zstd.EncodeTo(nil, append(head, text...))))
}

func TestAuditFindsEachKindOfTampering(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.standIn("")
	s.write("a.opt", "presolve = off\n")
	result := s.start("miptune compare models --config a.opt --solver highs --runs 16 --name a --json").report()
	first := s.audit("a", "")
	if first.Solves != result.Solves || first.Solves == 0 || first.Blobs < 5 {
		t.Fatalf("%+v for %+v", first, result)
	}
	s.run("miptune backup a.backup")
	lines := s.unpack("a.backup")

	// Each case changes the last message whose subject matches.
	for i, c := range []struct{ subject, pattern, with, want string }{
		{`command$`, `nothing`, ``, ""},
		{`solve.0$`, `"host":"`, `"host":"x`, "not those of the earlier audit"},
		{`solve.15$`, `"time":`, `"time":9`, "does not follow"},
		{`decision$`, `"verdict":"[a-z-]+"`, `"verdict":"unvalidated"`, "does not follow"},
		{`job$`, `"job":\d+`, `"job":0`, "is a repeat"},
		{`job$`, `"job":\d+`, `"job":0`, "without a proposal"},
		{`solve.1$`, `^.`, ``, "unreadable"},
		{`^miptune-blob`, `(?s).$`, ``, "missing or damaged"},
	} {
		changed := slices.Clone(lines)
		for j, m := range slices.Backward(lines) {
			if regexp.MustCompile(c.subject).MatchString(m.Subject) {
				changed[j].Data = regexp.MustCompile(c.pattern).ReplaceAll(m.Data, []byte(c.with))
				break
			}
		}
		s.pack("changed", changed)
		store := fmt.Sprint(" --store store", i)
		s.run("miptune restore changed" + store)
		s.audit("--digest "+first.Digest+store, c.want)
	}

	s.pack("changed", lines[:len(lines)-1])
	s.run("miptune restore changed --store short")
	s.audit("--store short --digest "+first.Digest, "now has")

	s.run("miptune compare models --config a.opt --solver highs --runs 8")
	if later := s.audit("--digest "+first.Digest, ""); later.Digest == first.Digest || later.Studies != 2 {
		t.Errorf("%+v after a second study", later)
	}
	db, err := sql.Open("sqlite3", s.path(".miptune/projections/miptune.db"))
	check(t, err)
	_, err = db.Exec("UPDATE fitness SET cost = 2 * cost WHERE job = 3")
	check(t, err)
	check(t, db.Close())
	s.audit("", "in fitness")
	s.run("miptune rebuild")
	s.audit("", "")
}

func TestShowRepeatsASolve(t *testing.T) {
	for _, name := range []string{"highs", "scip", "cbc"} {
		t.Run(name, func(t *testing.T) {
			found, err := solver.Find(t.Context(), name)
			check(t, err)
			s := newSite(t)
			s.env = append(s.env, "MIPTUNE_"+strings.ToUpper(name)+"="+found.Path)
			s.write("m.lp", "max\n obj: 5 x + 4 y + 3 z\nst\n a: 2 x + 3 y + z <= 5\n b: 4 x + y + 2 z <= 11\n c: 3 x + 4 y + 2 z <= 8\ngeneral\n x y z\nend\n")
			s.run("miptune tune m.lp --name a --runs 5 --no-validate --workers 1 --solver " + name)
			var shown struct {
				Proposal events.IndividualProposed
				Log      string
				Rerun    audit.Repeat
			}
			s.run("miptune show a 1 --rerun --out again --json").decode(&shown)
			if !shown.Rerun.SamePath || *shown.Rerun.Objective != 13 || shown.Proposal.Seed != 2 || shown.Log == "" {
				t.Errorf("%+v", shown)
			}
			if text := s.run("miptune show a 1").stdout(); !strings.HasSuffix(text, shown.Log) || !strings.Contains(text, shown.Proposal.Digest) {
				t.Error(text)
			}
			given, err := exec.Command("sh", "-c", `cd "$0" && cat $(ls | grep -v '\.mps$')`, s.path("again")).Output()
			if !regexp.MustCompile(`(?i)seed\w*\W+2\b`).Match(given) {
				t.Errorf("no seed in %s: %v", given, err)
			}
			if output, err := exec.Command(s.path("again/run.sh")).CombinedOutput(); err != nil || !strings.Contains(s.read("again/run.sol"), "13") {
				t.Errorf("%v: %s", err, output)
			}
			for _, bad := range []string{"a 99", "a x", "a 1 --out again"} {
				if s.start("miptune show "+bad).wait() != 1 {
					t.Errorf("show %s did not fail", bad)
				}
			}
		})
	}
}
