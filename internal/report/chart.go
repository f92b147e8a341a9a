package report

import (
	"fmt"
	"html/template"
	"image/color"
	"io"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Charts are drawn in placeholder colours, which become the style sheet's variables,
// so that one drawing serves light, dark and print. Their legends are HTML.
var (
	gridColour = color.RGBA{R: 1, A: 255}
	themed     = func() *strings.Replacer {
		pairs := []string{
			"#000000", "currentColor", "#FFFFFF", "none", "#010000", "var(--rule)",
			"Liberation Sans", "Liberation Sans,Arial,sans-serif", "Liberation Serif", "Liberation Serif,Times,serif",
		}
		for i := range colours {
			pairs = append(pairs, fmt.Sprintf("#0200%02X", i), fmt.Sprintf("var(--c%d)", i))
		}
		return strings.NewReplacer(pairs...)
	}()
)

// The colours of series. Further candidates follow the first.
const (
	defaultColour = 0
	tunedColour   = 1
	slowerColour  = 2
	colours       = 6
)

func colour(series int) color.Color { return color.RGBA{R: 2, B: uint8(series % colours), A: 255} }

// Figure is a chart and its legend.
type Figure struct {
	SVG    template.HTML
	Legend []Key
}

// Key is an entry in a legend.
type Key struct {
	Name   string
	Colour int
}

// chart is a plot whose axes are logarithmic unless they are made linear.
type chart struct {
	*plot.Plot
	legend []Key
}

func newChart(x, y string) *chart {
	c := &chart{Plot: plot.New()}
	c.BackgroundColor = nil
	c.X.Label.Text, c.Y.Label.Text = x, y
	for _, axis := range []*plot.Axis{&c.X, &c.Y} {
		axis.Label.TextStyle.Font.Variant, axis.Label.TextStyle.Font.Size, axis.Label.Padding = "Sans", 11, 6
		axis.Tick.Label.Font.Variant, axis.Tick.Label.Font.Size = "Sans", 10.5
		axis.Width, axis.Tick.Width, axis.Tick.Length, axis.Padding = 0, 0, 0, 4
		axis.Scale, axis.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
	}
	rule := draw.LineStyle{Color: gridColour, Width: 0.7}
	c.Add(&plotter.Grid{Vertical: rule, Horizontal: rule})
	return c
}

func linear(axis *plot.Axis) {
	axis.Scale, axis.Tick.Marker = plot.LinearScale{}, plot.TickerFunc(linearTicks)
}

func tick(v float64) plot.Tick { return plot.Tick{Value: v, Label: strconv.FormatFloat(v, 'g', 5, 64)} }

// linearTicks are gonum's major ticks, without their trailing zeros.
func linearTicks(low, high float64) (ticks []plot.Tick) {
	for _, t := range (plot.DefaultTicks{}).Ticks(low, high) {
		if !t.IsMinor() {
			ticks = append(ticks, tick(t.Value))
		}
	}
	return ticks
}

// logTicks labels round numbers, more of them in a decade the narrower the range is.
func logTicks(low, high float64) (ticks []plot.Tick) {
	steps, decades := []float64{1}, math.Log10(high/low)
	switch {
	case decades < 0.35:
		return linearTicks(low, high)
	case decades < 0.9:
		steps = []float64{1, 1.5, 2, 3, 5, 7}
	case decades < 2.6:
		steps = []float64{1, 2, 5}
	}
	for power := math.Floor(math.Log10(low)); power <= math.Log10(high); power += math.Ceil(decades / 6) {
		for _, step := range steps {
			if v := step * math.Pow(10, power); v >= low && v <= high {
				ticks = append(ticks, tick(v))
			}
		}
	}
	return ticks
}

// point keeps a point within what a logarithmic axis can hold.
func point(x, y float64) plotter.XY {
	return plotter.XY{X: min(max(x, 1e-9), 1e12), Y: min(max(y, 1e-9), 1e12)}
}

func (c *chart) add(name string, series int, p plot.Plotter) {
	if c.Add(p); name != "" {
		c.legend = append(c.legend, Key{name, series % colours})
	}
}

func (c *chart) dots(name string, series int, points plotter.XYs) {
	if len(points) > 0 {
		radius := vg.Length(max(1.6, 4-math.Log10(float64(len(points)))))
		c.add(name, series, &plotter.Scatter{XYs: Thin(points, 600), Color: colour(series), Radius: radius, Shape: draw.CircleGlyph{}})
	}
}

func (c *chart) steps(name string, series int, points plotter.XYs) {
	c.add(name, series, &plotter.Line{XYs: Thin(points, 600), StepStyle: plotter.PostStep, Color: colour(series), Width: 1.8})
}

func (c *chart) guide(from, to plotter.XY) {
	c.Add(&plotter.Line{XYs: plotter.XYs{from, to}, Color: color.Black, Width: 0.7, Dashes: []vg.Length{4, 3}})
}

// diagonal gives both axes the same range, and marks where they are equal.
func (c *chart) diagonal() {
	low, high := min(c.X.Min, c.Y.Min)/1.2, max(c.X.Max, c.Y.Max)*1.2
	c.guide(plotter.XY{X: low, Y: low}, plotter.XY{X: high, Y: high})
}

// level marks a ratio of 1, across a range of x.
func (c *chart) level(from, to float64) {
	c.guide(plotter.XY{X: from, Y: 1}, plotter.XY{X: to, Y: 1})
	c.Y.Min, c.Y.Max = c.Y.Min/1.08, c.Y.Max*1.08
}

func (c *chart) figure() (*Figure, error) {
	canvas := vgsvg.New(350, 230)
	c.Draw(draw.Crop(draw.New(canvas), 2, -8, 2, -6))
	svg, err := inline(func(w io.Writer) error {
		_, err := canvas.WriteTo(w)
		return err
	})
	return &Figure{svg, c.legend}, err
}

// inline makes an SVG file of gonum's, whose text is escaped, part of a page.
func inline(write func(io.Writer) error) (template.HTML, error) {
	var file strings.Builder
	err := write(&file)
	_, svg, _ := strings.Cut(file.String(), "<svg")
	return template.HTML("<svg" + themed.Replace(svg)), err
}

// Thin keeps at most so many items, evenly spaced from the first to the last.
func Thin[S ~[]T, T any](items S, most int) S {
	if len(items) <= most {
		return items
	}
	kept := make(S, most)
	for i := range kept {
		kept[i] = items[i*(len(items)-1)/(most-1)]
	}
	return kept
}
