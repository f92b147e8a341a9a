package solver

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/space"
)

func TestProgramGetsOnlyWhatItsSpaceAllows(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "own.pcs")
	if err := os.WriteFile(path, []byte("mode categorical {a, b} [a]\nn integer [1, 9] [2]\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := must(Program{Command: []string{"echo", "{instance}", "{parameters}"}, SpaceFile: "own.pcs"}.Open("own", dir))
	job := Job{Path: path, Name: "../a b;c.cnf.gz", Settings: space.Config{"mode": "b"}, Cap: 60}
	if r := must(s.Solve(t.Context(), job)); r.Status != run.Optimal || !strings.HasSuffix(string(r.Output), "/instance.cnf.gz -mode b -n 2\n") {
		t.Errorf("%s: %s", r.Status, r.Output)
	}
	for _, bad := range []space.Config{{"mode": "c"}, {"n": "10"}, {"n": "2 -x"}, {"file": "a"}} {
		for _, job := range []Job{{Path: path, Settings: bad}, {Path: path, Base: bad}} {
			if r := must(s.Solve(t.Context(), job)); r.Status != run.Refused {
				t.Errorf("%v gave %s: %s", bad, r.Status, r.Output)
			}
		}
	}
}
