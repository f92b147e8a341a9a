package dashboard

import (
	"context"
	"fmt"
	"html/template"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/report"
	"github.com/miptune/miptune/projections"
	"github.com/miptune/miptune/services/study"
	"golang.org/x/sync/singleflight"
)

const (
	patience  = 50 * time.Millisecond // how long a page waits for news before it shows what there is
	rest      = 10                    // times as long as drawing took, before a study is drawn again
	forgotten = 10 * time.Minute      // after which a study that nobody looks at leaves memory
)

// view keeps one study ready to show. It works only when a page is asked for, so
// a dashboard that nobody has open costs the solves nothing.
type view struct {
	history
	updates singleflight.Group
	drawn   atomic.Pointer[drawing]
	asked   time.Time // guarded by the views' lock
}

// drawing is the report's parts at one position in the log.
type drawing struct {
	parts    map[string]template.HTML // by name
	position uint64
	rested   time.Time
}

type views struct {
	sync.Mutex
	byID map[string]*view
}

func (vs *views) of(id string) *view {
	vs.Lock()
	defer vs.Unlock()
	maps.DeleteFunc(vs.byID, func(_ string, v *view) bool { return time.Since(v.asked) > forgotten })
	if vs.byID[id] == nil {
		vs.byID[id] = &view{State: study.New(id)}
	}
	vs.byID[id].asked = time.Now()
	return vs.byID[id]
}

// showReport fills a page with a part of the study's report or, until that has been drawn, of its outline.
func (s *Server) showReport(ctx context.Context, p *page, part, meanwhile string) (err error) {
	v := s.views.of(p.Study.ID)
	if err := v.update(s.ctx, s.env.Log, p.Study); err != nil {
		return err
	}
	if d := v.drawn.Load(); d != nil {
		p.Report = d.parts[part]
		p.Pulse, err = v.pulse(ctx, s.env.Log)
		return err
	}
	r, err := outline(ctx, s.env, p.Study)
	if err != nil {
		return err
	}
	p.Busy = true
	p.Report, err = report.Part(meanwhile, r)
	return err
}

// update catches up with the log, and draws what is new. What takes longer than
// a page can wait goes on in the background, for the next request to find.
func (v *view) update(ctx context.Context, log *events.Log, row projections.Study) error {
	done := v.updates.DoChan("", func() (_ any, err error) {
		defer func() {
			if cause := recover(); cause != nil { // the process may be tuning
				err = fmt.Errorf("internal error: %v", cause)
			}
		}()
		if err := v.catchUp(ctx, log); err != nil {
			return nil, err
		}
		if last := v.drawn.Load(); last == nil || last.position != v.position && time.Now().After(last.rested) {
			err = v.draw(ctx, log, row)
		}
		return nil, err
	})
	select {
	case result := <-done:
		return result.Err
	case <-time.After(patience):
		return nil
	}
}

func (v *view) draw(ctx context.Context, log *events.Log, row projections.Study) error {
	began, d := time.Now(), drawing{parts: map[string]template.HTML{}, position: v.position}
	r, err := v.gather(ctx, log, row)
	if err != nil {
		return err
	}
	for _, name := range []string{"body", "predictors"} {
		if d.parts[name], err = report.Part(name, r); err != nil {
			return err
		}
	}
	d.rested = time.Now().Add(rest * time.Since(began))
	v.drawn.Store(&d)
	return nil
}
