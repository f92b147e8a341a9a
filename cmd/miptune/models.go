package main

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fvbommel/sortorder"
	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/hydro"
	"github.com/miptune/miptune/internal/mip"
	"github.com/miptune/miptune/internal/solver"
	"github.com/miptune/miptune/internal/words"
	"github.com/miptune/miptune/services/worker"
	"golang.org/x/sync/errgroup"
)

var modelSuffix = regexp.MustCompile(`(?i)\.(mps|lp)(\.\w+)?$`)

// modelFile is a model on the user's disk.
type modelFile struct {
	path, startPath string
	events.ModelRegistered
}

// findModels lists the models at some paths, in natural order. Other files in a folder are
// passed over, unless any file will do.
func findModels(paths []string, anyFile bool) (found []string, _ error) {
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, fmt.Errorf("%w; name a model file or a folder of them", err)
		}
		if !info.IsDir() && isList(root) {
			listed, err := readList(root)
			if err != nil {
				return nil, err
			}
			found = append(found, listed...)
			continue
		} else if !info.IsDir() {
			found = append(found, root)
			continue
		}
		var inside []string
		err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
			switch {
			case hidden && entry.IsDir():
				return fs.SkipDir
			case err == nil && !hidden && !entry.IsDir() && (anyFile || mip.IsModel(name)):
				inside = append(inside, filepath.Join(root, name))
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", root, err)
		}
		if len(inside) == 0 {
			return nil, fmt.Errorf("%s holds no model; miptune reads files that end in .mps or .lp, compressed or not", root)
		}
		slices.SortFunc(inside, sortorder.NaturalCompare)
		found = append(found, inside...)
	}
	return found, nil
}

func readModel(ctx context.Context, path string) (*mip.Model, error) {
	return interruptibly(ctx, func() (*mip.Model, error) { return mip.ReadFile(path) })
}

// readModels reads and describes the models to search on and to validate on, so
// that a bad one stops the command before anything is stored or solved.
func readModels(ctx context.Context, train, test []string, spec events.TuningRequested) ([]*modelFile, error) {
	var models []*modelFile
	for i, paths := range [][]string{train, test} {
		found, err := findModels(paths, spec.Unchecked)
		if err != nil {
			return nil, err
		}
		for _, path := range found {
			models = append(models, &modelFile{path: path, Train: i == 0, Test: i == 1})
		}
	}
	if len(models) >= 1000 {
		note("Reading and storing %s.", words.Count(len(models), "model"))
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(min(4, worker.Available())) // each holds a whole model in memory
	for _, m := range models {
		if groupCtx.Err() == nil {
			group.Go(func() error { return m.describe(groupCtx, spec) })
		}
	}
	if err := cmp.Or(group.Wait(), context.Cause(ctx)); err != nil {
		return nil, err
	}
	return models, nameModels(models)
}

func (m *modelFile) describe(ctx context.Context, spec events.TuningRequested) error {
	if spec.Unchecked {
		return nil
	}
	model, err := readModel(ctx, m.path)
	if err != nil {
		return err
	}
	if model.SenseInDoubt() {
		return fmt.Errorf("%s: only a comment says to maximise, and solvers would minimise; write it with PuLP's writeLP, or writeMPS(name, with_objsense=True)", m.path)
	}
	if err := solver.Supports(spec.Solver, model.Extensions()); err != nil {
		return fmt.Errorf("%s: %w", m.path, err)
	}
	m.Sizes, m.Features = model.Sizes(), model.Features()
	_, err = m.findStart(model)
	return err
}

// findStart looks beside the model for a solution to begin from, and checks it. It is nil if there is none.
func (m *modelFile) findStart(model *mip.Model) (map[string]float64, error) {
	stem := modelSuffix.ReplaceAllString(m.path, "")
	starts := slices.DeleteFunc([]string{stem + ".sol", stem + ".mst"}, func(path string) bool { return !isFile(path) })
	if len(starts) == 0 {
		return nil, nil
	} else if len(starts) > 1 {
		return nil, fmt.Errorf("%s and %s are both start solutions for %s; move one away", starts[0], starts[1], m.path)
	}
	m.startPath = starts[0]
	text, err := os.ReadFile(m.startPath)
	if err != nil {
		return nil, err
	}
	start, err := solver.ReadStart(m.startPath, text, model)
	if err != nil {
		return nil, fmt.Errorf("%w, or move the file away if it is no start solution for %s", err, m.path)
	}
	var x []float64
	for _, name := range model.Names() {
		x = append(x, start[name])
	}
	if check := model.Check(x); check.Violation > 1e-5 {
		note("%s is not feasible as it stands, so the solver must complete it or drop it: %s.", m.startPath, check.Where)
	}
	return start, nil
}

// nameModels names each by its path below the folder that holds them all, so that names are short and differ.
func nameModels(models []*modelFile) error {
	var root string
	for i, m := range models {
		absolute, err := filepath.Abs(m.path)
		if err != nil {
			return err
		}
		if m.Name = filepath.ToSlash(absolute); i == 0 {
			root, _ = path.Split(m.Name)
		}
		for !strings.HasPrefix(m.Name, root) {
			root, _ = path.Split(strings.TrimSuffix(root, "/"))
		}
	}
	for _, m := range models {
		m.Name = strings.TrimPrefix(m.Name, root)
	}
	return nil
}

// giveGenes reads the genes of generated models from their names, provided that
// all have genes and no two have the same.
func giveGenes(models []events.ModelRegistered) {
	var all []hydro.Genes
	for _, m := range models {
		stem, _, _ := strings.Cut(path.Base(m.Name), ".")
		genes, ok := hydro.ParseName(stem)
		if !ok || slices.Contains(all, genes) {
			return
		}
		all = append(all, genes)
	}
	for i, genes := range all {
		models[i].Genes = []string{genes.Topology, strconv.Itoa(genes.Period)}
	}
}
