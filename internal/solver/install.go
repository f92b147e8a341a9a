package solver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A recipe is one way to put a solver into a folder.
type recipe struct {
	source   string
	commands [][]string
}

// Install puts a solver under the user's cache folder, unless Find finds it
// already. It says on progress what it installs, and from where.
func Install(ctx context.Context, name string, progress io.Writer) (*Solver, error) {
	a, err := lookUp(name)
	if err != nil {
		return nil, err
	}
	p := a.profile()
	home, err := p.home()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(home), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(home + ".lock")
	if _, err := lock.TryLockContext(ctx, time.Second); err != nil {
		return nil, err
	}
	defer lock.Close()

	if s, err := Find(ctx, name); err == nil {
		fmt.Fprintf(progress, "%s %s is already installed: %s\n", p.title, s.Version, s.Path)
		return s, nil
	} else if os.Getenv(p.variable()) != "" {
		return nil, err
	}
	for _, r := range p.recipes(home) {
		fmt.Fprintf(progress, "Installing %s into %s: %s\n", p.title, home, r.source)
		if err = errors.Join(os.RemoveAll(home), r.follow(ctx, progress)); err == nil {
			if s, err := Find(ctx, name); err == nil {
				return s, nil
			}
			err = errors.New("what was installed does not run on this machine")
		}
		fmt.Fprintf(progress, "That failed: %v\n", errors.Join(err, os.RemoveAll(home)))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return nil, fmt.Errorf("could not install %s for this user: %s", p.title, p.byHand())
}

// home is the folder that Install gives to the solver.
func (p *profile) home() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "miptune", "solvers", p.name), err
}

// recipes lists the ways for which this machine has the tools, best first.
func (p *profile) recipes(home string) []recipe {
	var recipes []recipe
	for _, tool := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(tool); err == nil && p.conda != "" {
			recipes = append(recipes, recipe{
				fmt.Sprintf("the package %s from conda-forge, with %s", p.conda, tool),
				[][]string{{tool, "create", "--yes", "--quiet", "--prefix", home, "-c", "conda-forge", "--override-channels", p.conda}},
			})
			break
		}
	}
	if _, err := exec.LookPath("python3"); err == nil && p.pypi != "" {
		recipes = append(recipes, recipe{
			fmt.Sprintf("its makers' package %s from PyPI, in a private Python environment", p.pypi),
			[][]string{
				{"python3", "-I", "-m", "venv", home},
				{filepath.Join(home, "bin", "python"), "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", p.pypi},
			},
		})
	}
	return recipes
}

func (r recipe) follow(ctx context.Context, progress io.Writer) error {
	for _, argv := range r.commands {
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Stdout, cmd.Stderr = progress, progress
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s: %w", strings.Join(argv, " "), err)
		}
	}
	return nil
}

// byHand tells the user how to get the solver, or the Python that leads to it.
func (p *profile) byHand() string {
	manager, solver, python := "sudo apt-get install", p.apt, "python3-venv"
	if runtime.GOOS == "darwin" {
		manager, solver, python = "brew install", p.brew, "python"
	}
	if solver == "" {
		return fmt.Sprintf("if Python or its venv module is missing, run `%s %s` and try again; "+
			"otherwise set %s to the solver's program, or to an older Python in which %s installs", manager, python, p.variable(), p.pypi)
	}
	return fmt.Sprintf("run `%s %s`, or set %s to its program", manager, solver, p.variable())
}
