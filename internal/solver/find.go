package solver

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// driver runs a solver that is a Python module as if it were the solver's program.
//
//go:embed driver.py
var driver string

const (
	driverFile = "driver.py"
	// probeTime allows for a first import on a slow disk.
	probeTime = time.Minute
)

// A Solver is one install on this machine.
type Solver struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Path is the solver's program, or the Python that has Module.
	Path          string `json:"path"`
	Module        string `json:"module,omitempty"`
	Deterministic bool   `json:"deterministic"` // it counts its work
	// Program is nil for a built-in solver.
	Program *Program `json:"-"`
}

// Find looks for a solver: at $MIPTUNE_<NAME> (its program, or a Python that has
// it), on PATH, where Install puts it, and in the active Python.
func Find(ctx context.Context, name string) (*Solver, error) {
	a, err := lookUp(name)
	if err != nil {
		return nil, err
	}
	p := a.profile()
	variable := p.variable()
	if path := os.Getenv(variable); path != "" {
		s, err := p.probe(ctx, path)
		if err != nil {
			return nil, fmt.Errorf("%s does not lead to %s: %w: correct or unset it", variable, p.title, err)
		}
		return s, nil
	}
	broken := ""
	for _, path := range p.places() {
		s, err := p.probe(ctx, path)
		switch {
		case err == nil:
			return s, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case path == p.program && !errors.Is(err, exec.ErrNotFound):
			broken = fmt.Sprintf(" (%v)", err)
		}
	}
	return nil, fmt.Errorf("%s is not installed%s: run `miptune solvers install %s`, or set %s to its program",
		p.title, broken, p.name, variable)
}

// Build returns the build of a solver at a path: its program, or a Python that has it.
func Build(ctx context.Context, name, path string) (*Solver, error) {
	a, err := lookUp(name)
	if err != nil {
		return nil, err
	}
	return a.profile().probe(ctx, path)
}

// FindAll returns the solvers that Find finds, in order of preference.
func FindAll(ctx context.Context) []*Solver {
	found := make([]*Solver, len(adapters))
	var probes sync.WaitGroup
	for i, name := range Names() {
		probes.Go(func() { found[i], _ = Find(ctx, name) })
	}
	probes.Wait()
	return slices.DeleteFunc(found, func(s *Solver) bool { return s == nil })
}

// variable names the environment variable that selects a build.
func (p *profile) variable() string { return "MIPTUNE_" + strings.ToUpper(p.name) }

func (p *profile) places() []string {
	places := []string{p.program}
	if home, err := p.home(); err == nil {
		places = append(places, filepath.Join(home, "bin", p.program), filepath.Join(home, "bin", "python"))
	}
	if venv := os.Getenv("VIRTUAL_ENV"); venv != "" {
		return append(places, filepath.Join(venv, "bin", "python"))
	}
	return append(places, "python3")
}

// probe asks a program, or a Python, for its version of the solver.
func (p *profile) probe(ctx context.Context, program string) (*Solver, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return nil, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	s := &Solver{Name: p.name, Path: path, Deterministic: p.workRate > 0}
	args := p.versionArgs
	if strings.HasPrefix(filepath.Base(path), "python") {
		// A version manager's shim picks its Python by the current folder, and is slow.
		executable, err := exec.CommandContext(ctx, path, "-I", "-c", "import sys; print(sys.executable)").Output()
		if err != nil {
			return nil, fmt.Errorf("run %s: %w", path, err)
		}
		s.Path, s.Module = strings.TrimSpace(string(executable)), p.module
		args = []string{"-c", driver, p.module, "--version"}
	}
	output, err := ask(ctx, s.Path, args)
	if err != nil {
		return nil, err
	}
	if bundled := output.last(`bundled program: (.+)`); bundled != "" && s.Module != "" {
		return p.probe(ctx, bundled)
	}
	if match := p.banner.FindStringSubmatch(string(output)); match != nil {
		s.Version = match[1]
		return s, nil
	}
	return nil, fmt.Errorf("%s gave no version of %s, but said %q", s.Path, p.title, output.ending())
}

// ask returns a program's output. Exit codes say little, so it ignores them.
func ask(ctx context.Context, program string, args []string) (text, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	scratch, err := NewScratch()
	if err != nil {
		return "", err
	}
	defer scratch.Close()
	var output clipped
	cmd := scratch.command(ctx, &output, program, args...)
	if err := cmd.Run(); cmd.ProcessState == nil {
		return "", err
	}
	return text(output.bytes()), ctx.Err()
}
