package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/miptune/miptune/internal/solver"
)

// TestUseWhileTuning reads a running study as a colleague and a production job
// would: on tune's dashboard, in a report, and with the manual's example.
func TestUseWhileTuning(t *testing.T) {
	highs, err := solver.Find(t.Context(), "highs")
	if err != nil || highs.Module != "" {
		t.Skip("the example needs the highs program")
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	job, err := filepath.Abs("../../examples/recommend/job.py")
	check(err)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dir := t.TempDir()
	prepare := func(line ...string) *exec.Cmd {
		c := exec.CommandContext(ctx, line[0], line[1:]...)
		c.Dir, c.Env = dir, append(os.Environ(), "PATH="+os.Getenv("PATH")+":"+filepath.Dir(highs.Path))
		return c
	}
	says := func(want string, line ...string) {
		t.Helper()
		if out, err := prepare(line...).CombinedOutput(); err != nil || !regexp.MustCompile(want).Match(out) {
			t.Fatalf("%s: %v, and no %q in\n%s", line, err, want, out)
		}
	}
	check(os.WriteFile(filepath.Join(dir, "m.lp"), []byte("Maximize\n 3 x + 4 y\nSubject To\n 2 x + 3 y <= 7\nGeneral\n x y\nEnd\n"), 0o666))
	runs := "instance,presolve,seconds,status\n"
	for instance := range strings.SplitSeq("abcdef", "") {
		runs += instance + ",choose,9,optimal\n" + instance + ",off,1,optimal\n"
	}
	check(os.WriteFile(filepath.Join(dir, "runs.csv"), []byte(runs), 0o666))
	says("old", "miptune", "import", "runs.csv", "--name", "old")

	// With no worker, the study runs until it is stopped.
	tune := prepare("miptune", "tune", "m.lp", "--solver", "highs", "--workers", "0", "--name", "new")
	progress, err := tune.StderrPipe()
	check(err)
	check(tune.Start())
	defer func() { cancel(); _ = tune.Wait() }()
	var address string
	for lines := bufio.NewScanner(progress); address == "" && lines.Scan(); {
		address = regexp.MustCompile(`http://127\.0\.0\.1:\S+`).FindString(lines.Text())
	}

	manual, err := os.ReadFile("../../docs/reports.md")
	check(err)
	example := string(regexp.MustCompile("(?s)```python\n(.*?)```").FindSubmatch(manual)[1])
	says("(?s)with the default.*Status +Optimal", "python3", "-c", example, "new", "m.lp")
	says("(?s)'presolve': 'off'.*Status +Optimal", "python3", "-c", example, "old", "m.lp")
	says("Status +Optimal", "python3", job, "old", "m.lp")
	says("^presolve ?= ?off\n$", "cat", "job.opt")
	says("Wrote r.html", "miptune", "report", "new", "--out", "r.html")
	says("No verdict yet", "cat", "r.html")

	response, err := http.Get(address)
	check(err)
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); !strings.Contains(string(page), "<title>new ·") {
		t.Errorf("%s shows\n%s", address, page)
	}
}
