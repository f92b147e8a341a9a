package services

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// A task is a study for tunerd, a predictor for trainerd and a solve for solverd.
var (
	tasksInHand = promauto.NewGauge(prometheus.GaugeOpts{Name: "miptune_tasks", Help: "Studies, trainings or solves in hand."})
	tasksEnded  = promauto.NewCounterVec(prometheus.CounterOpts{Name: "miptune_tasks_total", Help: "Tasks that ended: done, failed or handed_back."}, []string{"result"})
)

// Track counts a task while it runs, and then by how it ended.
func Track(ctx context.Context, do func() error) error {
	tasksInHand.Inc()
	defer tasksInHand.Dec()
	err := do()
	switch {
	case err == nil:
		tasksEnded.WithLabelValues("done").Inc()
	case ctx.Err() != nil:
		tasksEnded.WithLabelValues("handed_back").Inc()
	default:
		tasksEnded.WithLabelValues("failed").Inc()
	}
	return err
}
