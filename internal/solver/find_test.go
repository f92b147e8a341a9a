package solver

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// bareMachine hides every solver and installer, and returns the one folder on PATH.
func bareMachine(t *testing.T) string {
	t.Helper()
	bin, home := t.TempDir(), t.TempDir()
	for _, tool := range []string{"mkdir", "chmod", "rm"} {
		if err := os.Symlink(must(exec.LookPath(tool)), filepath.Join(bin, tool)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin)
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", home)
	t.Setenv("VIRTUAL_ENV", "")
	for _, name := range Names() {
		t.Setenv(profileOf(name).variable(), "")
	}
	return bin
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestFind(t *testing.T) {
	bin := bareMachine(t)
	_, err := Find(t.Context(), "abacus-9")
	wantError(t, err, "choose one of highs, scip")
	_, err = Find(t.Context(), "highs")
	wantError(t, err, "miptune solvers install highs")

	write(t, filepath.Join(bin, "highs"), "#!/bin/sh\necho HiGHS version 1.2.3 Githash abc.")
	write(t, filepath.Join(bin, "cplex"), "#!/bin/sh\necho 'Welcome to IBM(R) ILOG(R) CPLEX(R) Interactive Optimizer 22.1.0.0'")
	write(t, filepath.Join(bin, "scip"), "#!/bin/sh\necho a code indexer of the same name")
	found := FindAll(t.Context())
	if len(found) != 2 || found[0].Version != "1.2.3" || found[0].Deterministic || found[1].Version != "22.1.0.0" || !found[1].Deterministic {
		t.Errorf("found %+v", found)
	}
	_, err = Find(t.Context(), "scip")
	wantError(t, err, "a code indexer")

	t.Setenv("MIPTUNE_HIGHS", standIn(t, "other", "echo Running HiGHS 1.5.3 [date: 2023]").Path)
	if s := must(Find(t.Context(), "HiGHS")); s.Version != "1.5.3" {
		t.Errorf("found %+v", s)
	}
	t.Setenv("MIPTUNE_HIGHS", filepath.Join(bin, "absent"))
	_, err = Find(t.Context(), "highs")
	wantError(t, err, "MIPTUNE_HIGHS")
}

func TestFirst(t *testing.T) {
	bin := bareMachine(t)
	_, err := First(t.Context())
	wantError(t, err, "no solver was found")
	write(t, filepath.Join(bin, "highs"), "#!/bin/sh\necho HiGHS version 1.2.3")
	if s := must(First(t.Context())); s.Name != "highs" {
		t.Errorf("found %+v", s)
	}
	t.Setenv("MIPTUNE_SCIP", standIn(t, "mine", "echo SCIP version 9.9.9").Path)
	if s := must(First(t.Context())); s.Name != "scip" {
		t.Errorf("found %+v, not the build that was selected", s)
	}
	t.Setenv("MIPTUNE_SCIP", filepath.Join(bin, "absent"))
	_, err = First(t.Context())
	wantError(t, err, "MIPTUNE_SCIP")
}

func TestActiveEnvironmentComesBeforeOurInstall(t *testing.T) {
	bareMachine(t)
	ours, active := filepath.Join(must(highsProfile.home()), "bin"), filepath.Join(t.TempDir(), "bin")
	if err := errors.Join(os.MkdirAll(ours, 0o700), os.MkdirAll(active, 0o700)); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(ours, "highs"), "#!/bin/sh\necho HiGHS version 1.0.0")
	write(t, filepath.Join(active, "python"), "#!/bin/sh\n[ $1 = -I ] && echo $0 || echo HiGHS version 2.0.0")
	t.Setenv("VIRTUAL_ENV", filepath.Dir(active))
	if s := must(Find(t.Context(), "highs")); s.Version != "2.0.0" || s.Module != "highspy" {
		t.Errorf("found %+v", s)
	}
}

func TestEachSearchRunsAShimOnce(t *testing.T) {
	bin := bareMachine(t)
	calls, python := filepath.Join(bin, "calls"), filepath.Join(bin, "python-real")
	write(t, filepath.Join(bin, "python3"), "#!/bin/sh\necho >>"+calls+"; echo "+python)
	for i, version := range []string{"1.0", "2.0"} {
		write(t, python, "#!/bin/sh\necho HiGHS version "+version)
		if found, n := FindAll(t.Context()), len(must(os.ReadFile(calls))); len(found) != 1 || found[0].Version != version || n != i+1 {
			t.Errorf("found %+v in %d calls", found, n)
		}
	}
}

func TestCBCInstallsWithPythonAlone(t *testing.T) {
	write(t, filepath.Join(bareMachine(t), "python3"), "#!/bin/sh")
	recipes := cbcProfile.recipes("home")
	if len(recipes) != 1 || !strings.Contains(recipes[0].source, "pulp") {
		t.Errorf("got %v", recipes)
	}
}

func TestAFailedPackageInstallSuggestsAnotherPython(t *testing.T) {
	write(t, filepath.Join(bareMachine(t), "python3"), "#!/bin/sh\nexit 1")
	_, err := Install(t.Context(), "cplex", new(strings.Builder))
	wantError(t, err, "venv module")
	wantError(t, err, "older Python")
}

func TestInstall(t *testing.T) {
	bin := bareMachine(t)
	var progress strings.Builder
	_, err := Install(t.Context(), "cbc", &progress)
	wantError(t, err, " install ")

	write(t, filepath.Join(bin, "mamba"), `#!/bin/sh
echo "$@"; mkdir -p "$5/bin"
printf '#!/bin/sh\necho SCIP version 9.9.9' > "$5/bin/scip"; chmod +x "$5/bin/scip"; test "$9" = scip`)
	s := must(Install(t.Context(), "scip", &progress))
	if s.Version != "9.9.9" || !strings.HasPrefix(s.Path, os.Getenv("HOME")) || !strings.Contains(progress.String(), "-c conda-forge --override-channels scip") {
		t.Errorf("installed %+v\n%s", s, &progress)
	}
	if must(Install(t.Context(), "scip", &progress)); !strings.Contains(progress.String(), "already installed") {
		t.Error("installed twice")
	}

	_, err = Install(t.Context(), "highs", &progress)
	wantError(t, err, "could not install HiGHS")
	if _, err := os.Stat(must(highsProfile.home())); err == nil {
		t.Error("a failed install left its folder")
	}
}
