package mip

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// dataFolder is a folder of the public data that MIPTUNE_DATA names.
func dataFolder(t *testing.T, name string) string {
	t.Helper()
	root := os.Getenv("MIPTUNE_DATA")
	if root == "" {
		t.Skip("MIPTUNE_DATA is not set")
	}
	return filepath.Join(root, name)
}

// readTable returns a CSV file's rows after its header.
func readTable(t *testing.T, path string) [][]string {
	t.Helper()
	table, err := csv.NewReader(strings.NewReader(contents(t, path))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return table[1:]
}

func describe(m *Model) string {
	s := m.Sizes()
	return fmt.Sprintf("%d,%d,%d,%d,%d,%s", s.Columns, s.Rows, s.Nonzeros, s.Integers, s.Binaries, s.Sense)
}

// disputed has the files on which HiGHS and SCIP disagree, with the sizes that
// their text gives or the reason to refuse them.
var disputed = map[string]string{
	"coin_conic.mps":              "CSECTION",
	"coin_spec_sections.mps":      "CSECTION",
	"highs_comment.mps":           "2,3,6,0,0,min",
	"highs_dD2e.mps":              "2,0,0,0,0,min",
	"highs_qjh.lp":                "3,1,2,0,0,min",
	"highs_qjh_quadobj.mps":       "3,1,2,0,0,min",
	"highs_semi-continuous.lp":    "4,4,8,0,0,max",
	"highs_semi-integer.mps":      "4,4,8,1,0,max",
	"highs_silly-names.mps":       "5,1,5,0,0,min",
	"pulp_objsense_max.mps":       "2,2,3,0,0,max",
	"pulp_write_mps_objsense.mps": "1,1,1,0,0,max",
	"moi_model1_tricky.lp":        "8,5,6,4,1,max",
	"moi_model2.lp":               `upper bound -3 of column "V8"`,
	"moi_stacked_data.mps":        "3,4,4,2,1,max",
}

func TestPublicFormats(t *testing.T) {
	folder := dataFolder(t, "formats")
	for _, cells := range readTable(t, filepath.Join(folder, "expected.csv")) {
		want := strings.Join(cells[1:7], ",")
		if cells[1] == "" {
			want = disputed[cells[0]]
		}
		m, err := ReadFile(filepath.Join(folder, cells[0]))
		if err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%v: want %s", err, want)
		} else if err == nil && describe(m) != want {
			t.Errorf("%s: got %s, want %s", cells[0], describe(m), want)
		}
	}
}

func TestPublicFamilies(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(dataFolder(t, "families"), "*", "*.mps*"))
	if len(paths) == 0 {
		t.Fatal("no models found")
	}
	for _, path := range paths {
		if _, err := ReadFile(path); err != nil {
			t.Error(err)
		}
	}
}
