package worker

import (
	"context"
	"slices"
	"sync"
)

// slots shares a worker between studies. The next free slot goes to the waiting
// study that holds the fewest, so that long solves do not crowd out short ones.
type slots struct {
	mu      sync.Mutex
	free    int
	studies int
	waiting []*share // longest first
}

// A share is one study's part of the slots.
type share struct {
	*slots
	threads, held int
	granted       chan struct{}
}

func (s *slots) join(threads int) *share {
	s.change(func() { s.studies++ })
	return &share{slots: s, threads: threads, granted: make(chan struct{}, 1)}
}

func (s *slots) contested() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.studies > 1
}

// change does something under the lock, and then grants what it can.
func (s *slots) change(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for do(); len(s.waiting) > 0; {
		next := slices.MinFunc(s.waiting, func(a, b *share) int { return a.held - b.held })
		if next.threads > s.free {
			return // smaller jobs wait too, or it would never get its turn
		}
		next.dequeue()
		s.free, next.held = s.free-next.threads, next.held+next.threads
		next.granted <- struct{}{}
	}
}

func (s *share) dequeue() {
	s.waiting = slices.DeleteFunc(s.waiting, func(other *share) bool { return other == s })
}

// acquire waits for the slots of one job. After an error the share can only leave.
func (s *share) acquire(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	s.change(func() { s.waiting = append(s.waiting, s) })
	select {
	case <-s.granted:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *share) release() { s.change(func() { s.free, s.held = s.free+s.threads, s.held-s.threads }) }

func (s *share) leave() {
	s.change(func() { s.studies--; s.dequeue() })
	if len(s.granted) > 0 { // just as it stopped waiting
		s.release()
	}
}
