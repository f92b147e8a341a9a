package learn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// command is a researcher's own learner: a program that reads training rows and
// points, and prints a prediction for each point. Its saved state is the training
// rows, so a blob holds neither the command nor anything that it would execute.
type command struct {
	request
	argv []string
}

// A request is what the program reads on its standard input, as JSON.
type request struct {
	Seed       uint32      `json:"seed"`
	Features   int         `json:"features"`
	Categories []int       `json:"categories"`
	X          [][]float64 `json:"x"`
	Y          []float64   `json:"y"`
	Predict    [][]float64 `json:"predict"`
}

// ErrDetached is the error of a loaded predictor whose command has not been attached.
var ErrDetached = errors.New("this predictor's learner is a command: name it in the local settings")

func commandMethod(name string, argv []string) method {
	return method{name, 100_000, func() learner { return &command{argv: slices.Clone(argv)} }}
}

// External reports whether the learner is a command, which Attach must name after
// Load.
func (p *Predictor) External() bool { return p.Command }

// Attach names the program and arguments of a loaded predictor whose learner is a
// command, and does nothing to any other. Call it before sharing the predictor.
func (p *Predictor) Attach(argv []string) {
	if c, ok := p.learner.(*command); ok {
		c.argv = slices.Clone(argv)
	}
}

func (c *command) fit(_ context.Context, d *dataset, random *rand.Rand) error {
	c.request = request{Seed: random.Uint32(), Features: d.features, Categories: d.categories, X: points(d.rows), Y: targets(d.rows)}
	return nil
}

func (c *command) predict(ctx context.Context, points [][]float64) ([]float64, error) {
	if len(c.argv) == 0 {
		return nil, ErrDetached
	}
	if len(points) == 0 {
		return nil, nil
	}
	r := c.request
	r.Predict = points
	input, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, c.argv[0], c.argv[1:]...)
	cmd.Stdin, cmd.WaitDelay = bytes.NewReader(input), time.Second
	output := &boundedBuffer{room: 1<<16 + 100*len(points)}
	cmd.Stdout = output
	complaints := &boundedBuffer{room: 1 << 20}
	cmd.Stderr = complaints
	if err := cmd.Run(); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		last := complaints.data[max(0, len(complaints.data)-1000):]
		return nil, fmt.Errorf("the learner %q failed: %w\n%s", strings.Join(c.argv, " "), err, bytes.TrimSpace(last))
	}
	var ys []*float64
	if err := json.Unmarshal(output.data, &ys); err != nil || len(ys) != len(points) || slices.Contains(ys, nil) {
		return nil, fmt.Errorf("the learner %q printed %.80q: it must print one JSON array of %d finite numbers",
			strings.Join(c.argv, " "), output.data, len(points))
	}
	return mapped(ys, func(y *float64) float64 { return clamp(*y, -1e100, 1e100) }), nil
}

func (c *command) valid(l layout) bool {
	return slices.Equal(c.Categories, l.categories) && rectangular(c.X, len(c.Y), len(l.categories))
}

// A boundedBuffer discards what it has no room for.
type boundedBuffer struct {
	data []byte
	room int
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	b.data = append(b.data, p[:min(len(p), b.room-len(b.data))]...)
	return len(p), nil
}
