package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Every release must open this store of format 1, so it is never made again. It was made
// with the host name "sample" (unshare --uts), by these commands:
//
//	miptune generate hydro --out models --count 4
//	miptune tune models --solver highs --runs 40 --gap 0.01 --learner ridge --name sample
//	miptune export sample > runs.csv
//	miptune import runs.csv --learner tree --name imported
//	miptune backup format1.backup
func TestTheFirstFormatStillOpens(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	archive, err := os.ReadFile(filepath.Join("testdata", "format1.backup"))
	check(t, err)
	s.write("format1.backup", string(archive))
	s.run("miptune restore format1.backup")
	if r := s.audit("--digest 128:71d1bdb213e918ad3030302d13ab4851b9aa64c43236db6b0ddc465e3e034f67", ""); r.Studies != 2 || r.Solves != 80 {
		t.Errorf("%+v", r)
	}
	if r := s.start("miptune resume sample --json").report(); r.Verdict != "keep-default" {
		t.Errorf("%+v", r)
	}
	if text := s.run("miptune show sample 0").stdout(); !strings.Contains(text, "Running HiGHS") {
		t.Error(text)
	}
	s.run("miptune generate hydro --out models --count 1")
	models, err := filepath.Glob(s.path("models/*"))
	check(t, err)
	s.run("miptune predict sample models/" + filepath.Base(models[0]))
}
