package learn

import (
	"encoding/csv"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/miptune/miptune/internal/space"
)

// Each reference was trained on the first 120 rows of testdata/solves.csv, and holds
// its predictions for the last 12. The WEKA classes are those of version 3.8.6.
var references = map[string]struct {
	options   Options
	narrow    bool    // only rows and cuts are inputs, so that no column is left to chance
	tolerance float64 // relative
	want      []float64
}{
	"LinearRegression": {Options{Learner: "ridge", Paper: true}, false, 1e-6, []float64{
		207.3290, 207.4576, 203.2878, 147.6806, 208.5453, 179.5179, 183.4815, 201.2467, 201.5505, 165.2205, 117.2247, 197.3651,
	}},
	"GaussianProcesses": {Options{Learner: "gpr", Paper: true}, false, 1e-6, []float64{
		203.3058, 206.7203, 201.5894, 153.1036, 205.0536, 175.1484, 182.8491, 201.2072, 204.1143, 164.7507, 125.4750, 201.3951,
	}},
	"RandomTree": {Options{Learner: "tree", Paper: true}, true, 1e-6, []float64{
		197.3100, 199.5500, 196.2900, 160.9200, 197.3100, 160.0300, 166.6700, 196.2900, 207.9000, 174.1600, 126.2500, 199.5500,
	}},
	"SMOreg": {Options{Learner: "svr", Paper: true}, false, 0.005, []float64{
		206.0044, 206.8161, 199.9528, 149.2347, 207.2544, 177.3329, 181.3364, 198.1086, 199.7703, 166.8128, 122.7759, 195.9204,
	}},
	"MultilayerPerceptron -H i -L 0.01 -M 0.1 -N 2000": {Options{Learner: "ann", Paper: true}, false, 0.02, []float64{
		201.1477, 204.7847, 209.9563, 148.6388, 202.0230, 172.8155, 179.5657, 207.2962, 198.8435, 170.9569, 125.1606, 195.0071,
	}},
	"RandomForest -I 2000": {Options{Learner: "forest", Paper: true}, false, 0.03, []float64{
		201.8262, 199.8067, 197.9956, 157.9862, 204.7915, 167.1440, 176.4438, 197.6786, 196.6517, 166.2917, 132.4454, 198.3410,
	}},
	// LIBSVM, through scikit-learn, on inputs scaled as docs/learners.md describes.
	"SVR(C=1, epsilon=0.05, gamma=0.5)": {Options{Learner: "svr"}, false, 5e-4, []float64{
		204.1487, 206.2465, 212.0379, 150.0095, 203.8583, 170.7273, 178.6817, 213.4562, 199.8579, 169.8260, 124.6002, 196.1420,
	}},
}

func TestLearnersMatchTheirReferences(t *testing.T) {
	records := must(csv.NewReader(strings.NewReader(string(must(os.ReadFile("testdata/solves.csv"))))).ReadAll())
	number := func(s string) float64 { return must(strconv.ParseFloat(s, 64)) }
	for name, r := range references {
		t.Run(name, func(t *testing.T) {
			text := "cuts categorical {off, some, many} [some]\n"
			if !r.narrow {
				text += "dive categorical {on, off} [on]\neffort real [0, 1] [0.5]\n"
			}
			samples := mapped(records[1:], func(cells []string) Sample {
				s := Sample{
					Features: map[string]float64{"rows": number(cells[0])},
					Config:   space.Config{"cuts": cells[3], "dive": cells[4], "effort": cells[5]}, Cost: number(cells[6]),
				}
				if !r.narrow {
					s.Features["columns"], s.Features["nonzeros"] = number(cells[1]), number(cells[2])
				}
				if r.options.Paper {
					s.Features["not the paper's"] = s.Cost
				}
				return s
			})
			p := must(Train(t.Context(), parse(text), samples[:120], r.options))
			got := mapped(must(p.PredictAll(t.Context(), samples[120:])), func(p Prediction) float64 { return p.Cost })
			if !slices.EqualFunc(got, r.want, func(a, b float64) bool { return math.Abs(a/b-1) < r.tolerance }) {
				t.Errorf("\n got %.4f\nwant %.4f", got, r.want)
			}
		})
	}
}
