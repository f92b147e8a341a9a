package experiment

import (
	"fmt"
	"image/color"
	"io"
	"slices"
	"strconv"

	"github.com/miptune/miptune/internal/table"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// WriteCSV writes the rows as a table.
func WriteCSV(out io.Writer, rows []Row) error {
	w := table.NewWriter(out)
	err := w.Write([]string{
		"strategy", "learner", "solves", "repeats", "error_q1", "error", "error_q3",
		"cost_q1", "cost", "cost_q3", "default", "best", "relative", "best_relative",
	})
	for i := 0; i < len(rows) && err == nil; i++ {
		r := rows[i]
		cells := []string{r.Strategy, r.Learner, strconv.Itoa(r.Solves), strconv.Itoa(r.Repeats)}
		for _, x := range []float64{r.Error.Low, r.Error.Median, r.Error.High, r.Cost.Low, r.Cost.Median, r.Cost.High, r.Default, r.Best, r.Relative, r.BestRelative} {
			cells = append(cells, strconv.FormatFloat(x, 'g', 4, 64))
		}
		err = w.Write(cells)
	}
	if err != nil {
		return err
	}
	return w.Flush()
}

// WritePrediction draws the first experiment, as SVG.
func WritePrediction(w io.Writer, rows []Row) error {
	return drawPanels(w, rows, "error ÷ cap", func(r Row) Quartiles { return r.Error }, false)
}

// WriteOptimisation draws the second experiment, as SVG.
func WriteOptimisation(w io.Writer, rows []Row) error {
	return drawPanels(w, rows, "cost of the chosen settings", func(r Row) Quartiles { return r.Cost }, true)
}

// palette is from Okabe and Ito, and can be told apart with any colour vision.
var palette = []color.NRGBA{{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}}

// drawPanels gives each learner a panel, and each strategy a median with a band between the quartiles.
func drawPanels(w io.Writer, rows []Row, label string, value func(Row) Quartiles, baselines bool) error {
	var panels []*plot.Plot
	var top float64
	for _, learner := range runsOf(rows, func(r Row) string { return r.Learner }) {
		p := plot.New()
		p.Title.Text, p.X.Label.Text = fmt.Sprintf("%s (%d repeats)", learner[0].Learner, learner[0].Repeats), "solves"
		p.Legend.Top = true
		legend := func(name string, line plot.Thumbnailer) {
			if len(panels) == 0 {
				p.Y.Label.Text = label
				p.Legend.Add(name, line)
			}
		}
		for i, strategy := range runsOf(learner, func(r Row) string { return r.Strategy }) {
			median := &plotter.Line{Color: palette[i%len(palette)], Width: 1.5}
			var band plotter.XYs
			for _, r := range strategy {
				q, x := value(r), float64(r.Solves)
				median.XYs, top = append(median.XYs, plotter.XY{X: x, Y: q.Median}), max(top, q.High)
				band = append(slices.Insert(band, 0, plotter.XY{X: x, Y: q.Low}), plotter.XY{X: x, Y: q.High})
			}
			shade := palette[i%len(palette)]
			shade.A = 30
			p.Add(&plotter.Polygon{XYs: []plotter.XYs{band}, Color: shade}, median)
			legend(strategy[0].Strategy, median)
		}
		for i, level := range []float64{learner[0].Default, learner[0].Best} {
			if baselines {
				line := plotter.NewFunction(func(float64) float64 { return level })
				line.Dashes, top = [][]vg.Length{{5, 3}, {1, 2}}[i], max(top, level)
				p.Add(line)
				legend([]string{"default", "exhaustive best"}[i], line)
			}
		}
		panels = append(panels, p)
	}
	canvas := vgsvg.New(vg.Length(len(panels))*190, 250)
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	for _, p := range panels {
		p.X.Min, p.Y.Min, p.Y.Max = 0, 0, 1.3*top // with room for the legend
	}
	for i, tile := range plot.Align([][]*plot.Plot{panels}, draw.Tiles{Rows: 1, Cols: len(panels), PadX: 8, PadRight: 8, PadTop: 4}, whole)[0] {
		panels[i].Draw(tile)
	}
	_, err := canvas.WriteTo(w)
	return err
}

// runsOf cuts rows into the stretches that share a key.
func runsOf(rows []Row, key func(Row) string) (runs [][]Row) {
	for i, r := range rows {
		if i == 0 || key(r) != key(rows[i-1]) {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], r)
	}
	return runs
}
