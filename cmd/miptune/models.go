package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fvbommel/sortorder"
	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/hydro"
	"github.com/miptune/miptune/internal/mip"
	"github.com/miptune/miptune/internal/solver"
	"github.com/miptune/miptune/services/worker"
	"golang.org/x/sync/errgroup"
)

// modelFile is a model on the user's disk.
type modelFile struct {
	path string
	events.ModelRegistered
}

// findModels lists the models at some paths, in natural order. Other files in a folder are passed over.
func findModels(paths []string) (found []string, _ error) {
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, fmt.Errorf("%w; name a model file or a folder of them", err)
		}
		if !info.IsDir() {
			found = append(found, root)
			continue
		}
		var inside []string
		err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
			switch {
			case hidden && entry.IsDir():
				return fs.SkipDir
			case err == nil && !hidden && !entry.IsDir() && mip.IsModel(name):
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

// readModels reads and describes the models to search on and to validate on, so
// that a bad one stops the command before anything is stored or solved.
func readModels(train, test []string, solverName string) ([]*modelFile, error) {
	var models []*modelFile
	for i, paths := range [][]string{train, test} {
		found, err := findModels(paths)
		if err != nil {
			return nil, err
		}
		for _, path := range found {
			models = append(models, &modelFile{path, events.ModelRegistered{Train: i == 0, Test: i == 1}})
		}
	}
	var group errgroup.Group
	group.SetLimit(min(4, worker.Available())) // each holds a whole model in memory
	for _, m := range models {
		group.Go(func() error { return m.describe(solverName) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return models, nameModels(models)
}

func (m *modelFile) describe(solverName string) error {
	model, err := mip.ReadFile(m.path)
	if err != nil {
		return err
	}
	if model.SenseInDoubt() {
		return fmt.Errorf("%s: only a comment says to maximise, and solvers would minimise; write it with PuLP's writeLP, or writeMPS(name, with_objsense=True)", m.path)
	}
	if err := solver.Supports(solverName, model.Extensions()); err != nil {
		return fmt.Errorf("%s: %w", m.path, err)
	}
	m.Sizes, m.Features = model.Sizes(), model.Features()
	return nil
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

func (m *modelFile) upload(ctx context.Context, log *events.Log) error {
	f, err := os.Open(m.path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err == nil {
		m.Digest, err = log.Put(ctx, f, info.Size())
	}
	return err
}

// uploadModels stores the files, and returns the events that register them. Files
// with the same content count once, or a copy could validate its own original.
func uploadModels(ctx context.Context, log *events.Log, models []*modelFile) (registered []events.ModelRegistered, _ error) {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for _, m := range models {
		group.Go(func() error { return m.upload(groupCtx, log) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	places := map[string]int{}
	for _, m := range models {
		place, repeat := places[m.Digest]
		if !repeat {
			places[m.Digest], registered = len(registered), append(registered, m.ModelRegistered)
			continue
		}
		first := &registered[place]
		if first.Test = first.Test || m.Test; first.Name != m.Name {
			note("%s has the same content as %s, so they count as one model.", m.Name, first.Name)
		}
	}
	giveGenes(registered)
	return registered, nil
}
