// Package events defines what can happen in miptune and keeps it in a NATS
// JetStream log, which is the only thing that the daemons share.
package events

import (
	"crypto/sha256"
	"fmt"

	"github.com/miptune/miptune/internal/experiment"
	"github.com/miptune/miptune/internal/mip"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/search"
	"github.com/miptune/miptune/internal/space"
	"github.com/miptune/miptune/internal/stats"
)

// An Event is one fact about a study.
type Event interface {
	// topic is the end of the event's subject, miptune.<study>.<topic>.
	topic() string
}

// ModelRegistered adds a model to a study. All come before TuningRequested.
type ModelRegistered struct {
	Name     string             `json:"name"`
	Digest   string             `json:"digest,omitempty"` // of the file; empty for a recorded instance
	Start    string             `json:"start,omitempty"`  // digest of the solution that every run begins from
	Sizes    mip.Sizes          `json:"sizes,omitzero"`
	Features map[string]float64 `json:"features,omitempty"`
	Genes    []string           `json:"genes,omitempty"` // of a generated model
	Train    bool               `json:"train,omitempty"` // the search may use it
	Test     bool               `json:"test,omitempty"`  // the user named it for validation
}

// GenesOr gives the model's genes. For a plain file the one gene is the file, by its number.
func (e ModelRegistered) GenesOr(number int) []string {
	if e.Genes == nil {
		return []string{fmt.Sprint(number)}
	}
	return e.Genes
}

// Budget limits a study. A zero field is no limit.
type Budget struct {
	Seconds float64 `json:"seconds,omitempty"` // of solver time
	Wall    float64 `json:"wall,omitempty"`    // seconds
	Runs    int     `json:"runs,omitempty"`
}

// TuningRequested starts a study.
type TuningRequested struct {
	Name       string         `json:"name"`
	Solver     string         `json:"solver,omitempty"`
	Table      string         `json:"table,omitempty"` // digest of the recorded runs that stand in for a solver
	Conditions run.Conditions `json:"conditions"`
	Space      *space.Space   `json:"space"`
	Strategy   string         `json:"strategy,omitempty"`
	Learner    string         `json:"learner,omitempty"`
	Budget     Budget         `json:"budget,omitzero"`
	Cutoff     float64        `json:"cutoff,omitempty"`
	Seed       uint64         `json:"seed"`
	NoValidate bool           `json:"no_validate,omitempty"`
	// Fresh makes the search ignore the shipped priors and earlier studies.
	Fresh bool `json:"fresh,omitempty"`
	// Probe is the cap of a run of the default on each model, which gives the predictor features.
	Probe float64 `json:"probe,omitempty"`
	// PerModel also validates the predictor's own choice for each held-out model.
	PerModel bool `json:"per_model,omitempty"`
	Imported bool `json:"imported,omitempty"` // its solves were made elsewhere, and there is nothing to decide
	// Experiment makes the study the record of an experiment, which decides for itself what to solve.
	Experiment *experiment.Design `json:"experiment,omitempty"`
	// Compare holds settings to validate in place of a search.
	Compare []Candidate `json:"compare,omitempty"`
	// Builds holds the versions of the solver that are compared. The default runs on the first.
	Builds []string `json:"builds,omitempty"`
	// Unchecked says that the solver is a program from local settings, whose answers cannot be checked.
	Unchecked bool `json:"unchecked,omitempty"`
}

// Candidate is a configuration under validation.
type Candidate struct {
	Name     string       `json:"name"`
	Settings space.Config `json:"settings"`
	Build    int          `json:"build,omitempty"` // its place in the study's Builds
	// PerModel, if set, holds the settings for each model in place of Settings.
	PerModel map[int]space.Config `json:"per_model,omitempty"`
}

// On gives the candidate's settings for a model.
func (c Candidate) On(model int) space.Config {
	if c.PerModel != nil {
		return c.PerModel[model]
	}
	return c.Settings
}

// ExperimentRequested says which curves of an experiment are wanted.
type ExperimentRequested struct {
	Strategies []string       `json:"strategies"`
	Repeats    map[string]int `json:"repeats"` // by learner
}

// CurveMeasured is one result of an experiment.
type CurveMeasured struct {
	experiment.Curve
}

// SolveRequested asks for one solve, outside the study's budget.
type SolveRequested struct {
	ID       string          `json:"id"`
	Known    *int            `json:"known,omitempty"` // the number of one of the study's models, or else
	Model    ModelRegistered `json:"model,omitzero"`  // a new one
	Settings space.Config    `json:"settings"`
	Cap      float64         `json:"cap"`
}

// SolvesImported records runs that were made elsewhere, many to an event.
type SolvesImported struct {
	First int           `json:"first"` // the first run's job number
	Runs  []ImportedRun `json:"runs"`
}

// ImportedRun is one row of a runs table.
type ImportedRun struct {
	Model    int          `json:"model"`
	Settings space.Config `json:"settings"`
	Seed     int          `json:"seed"`
	Host     string       `json:"host,omitempty"`
	run.Outcome
}

// Events spells the runs out as proposals and outcomes.
func (e SolvesImported) Events() (all []Event) {
	for i, r := range e.Runs {
		all = append(all,
			IndividualProposed{Job: e.First + i, Phase: Import, Model: r.Model, Settings: r.Settings, Seed: r.Seed, Answered: true},
			SolveCompleted{Job: e.First + i, Outcome: r.Outcome, Host: r.Host})
	}
	return all
}

// TuningStopped halts a study until it is resumed.
type TuningStopped struct {
	Cancelled bool `json:"cancelled,omitempty"` // by the cancel command, not by an interrupt
}

// TuningResumed continues a study, with more budget if any is given.
type TuningResumed struct {
	More Budget `json:"more,omitzero"`
}

// Class is a kind of worker whose measurements are comparable.
type Class struct {
	Solver  string `json:"solver"`
	Version string `json:"version"`
	CPU     string `json:"cpu,omitempty"` // empty where the solver counts its work
}

func (c Class) String() string {
	if c.CPU == "" {
		return c.Solver + " " + c.Version
	}
	return fmt.Sprintf("%s %s on %s", c.Solver, c.Version, c.CPU)
}

// ClassPinned ties a study to one class of worker.
type ClassPinned struct {
	Class Class `json:"class"`
}

// ModelsSplit says which models, by order of registration, serve the search and
// which the validation.
type ModelsSplit struct {
	Train []int  `json:"train"`
	Test  []int  `json:"test"`
	Rule  string `json:"rule"`
}

// TuningPlanned fixes the terms of the search, once the default has been timed.
type TuningPlanned struct {
	Cutoff  float64 `json:"cutoff"`
	Budget  Budget  `json:"budget"`
	Typical float64 `json:"typical"`  // mean seconds of a default solve
	Wall    float64 `json:"wall"`     // expected seconds to the end
	Slots   int     `json:"slots"`    // that Wall assumes
	Gain    float64 `json:"provable"` // the smallest speed-up that validation can prove; 0 if none
	// Prior is what the search starts from, and Earlier names the studies behind it.
	Prior   search.Prior `json:"prior,omitempty"`
	Earlier []string     `json:"earlier,omitempty"`
}

// Phase is the purpose of a solve.
type Phase string

// The phases.
const (
	Baseline Phase = "baseline" // time the default
	Probe    Phase = "probe"    // a short run of the default, for its features
	Search   Phase = "search"
	Witness  Phase = "witness" // run the default to settle a doubtful answer, or the finalist where its like was wrong
	Validate Phase = "validate"
	Import   Phase = "import"
	Request  Phase = "request" // answers a SolveRequested, whose ID is the proposal's Why
)

// IndividualProposed asks for one solve. It holds all that a worker needs.
type IndividualProposed struct {
	Job        int            `json:"job"` // from 0, within the study
	Phase      Phase          `json:"phase"`
	Why        string         `json:"why,omitempty"`       // in validation, the candidate's name
	Predictor  string         `json:"predictor,omitempty"` // the one that suggested it
	Model      int            `json:"model"`
	Name       string         `json:"name"`
	Digest     string         `json:"digest,omitempty"`
	Start      string         `json:"start,omitempty"`
	Class      Class          `json:"class,omitzero"`
	Settings   space.Config   `json:"settings"`
	Conditions run.Conditions `json:"conditions"`
	Seed       int            `json:"seed"`
	Cap        float64        `json:"cap"`
	Best       *float64       `json:"best,omitempty"`     // the model's best objective so far
	Round      int            `json:"round,omitempty"`    // validation runs of one round are paired
	Row        int            `json:"row,omitempty"`      // the line of the recorded table that answers it
	Answered   bool           `json:"answered,omitempty"` // from earlier runs, so no worker takes it
}

// Fingerprint is the same for two proposals that differ only in their caps.
func (e IndividualProposed) Fingerprint() []byte {
	c := e.Conditions
	sum := sha256.Sum256(fmt.Append(nil, e.Digest, "\n", e.Class, "\n", e.Settings.Key(), "\n",
		c.Objective, "\n", c.Gap, c.Threads, "\n", space.Config(c.Base).Key(), "\n", e.Seed, e.Start))
	return sum[:16]
}

// JobRef names a solve of any study.
type JobRef struct {
	Study string `json:"study"`
	Job   int    `json:"job"`
}

// SolveCompleted is the one outcome of a job.
type SolveCompleted struct {
	Job int `json:"job"`
	run.Outcome
	Host     string  `json:"host,omitempty"`
	CPU      string  `json:"cpu,omitempty"`
	Version  string  `json:"version,omitempty"`
	Output   string  `json:"output,omitempty"`   // digest of what the solver printed
	Solution string  `json:"solution,omitempty"` // digest; kept if the model's best, or disputed
	Reused   *JobRef `json:"reused,omitempty"`   // the solve that was paid for
}

// SolveRetried counts the times that a job was taken up again and not handed back.
type SolveRetried struct {
	Job   int `json:"job"`
	Tries int `json:"tries"`
}

// ModelExcluded takes an infeasible or unbounded model out of a study.
type ModelExcluded struct {
	Model  int    `json:"model"`
	Reason string `json:"reason"`
}

// ConfigurationDisqualified reports settings that gave a wrong answer or crashed twice.
type ConfigurationDisqualified struct {
	Settings space.Config `json:"settings"`
	Job      int          `json:"job"`
	Reason   string       `json:"reason"`
}

// LeaderChanged records the best settings so far.
type LeaderChanged struct {
	Settings space.Config `json:"settings"`
	Speedup  float64      `json:"speedup"` // the search's own estimate, which is optimistic
}

// TrainingRequested asks for a predictor from the first solves of a study.
type TrainingRequested struct {
	ID      string `json:"id"`
	Learner string `json:"learner"`
	Solves  int    `json:"solves"`
	// ChooseFor lists models for which to choose settings one by one.
	ChooseFor []int `json:"choose_for,omitempty"`
}

// PredictorTrained answers a TrainingRequested.
type PredictorTrained struct {
	TrainingRequested
	Digest      string               `json:"digest,omitempty"`
	Suggestions []space.Config       `json:"suggestions,omitempty"` // best first
	Choices     map[int]space.Config `json:"choices,omitempty"`     // by model
	Notes       []string             `json:"notes,omitempty"`
	Failure     string               `json:"failure,omitempty"` // why there is no predictor
}

// FinalistChosen ends the search and starts validation.
type FinalistChosen struct {
	Candidates []Candidate `json:"candidates"` // none if the default won
	Cutoff     float64     `json:"cutoff"`
	Exhausted  bool        `json:"exhausted,omitempty"` // the search had budget left, but nothing to try
	Unchecked  bool        `json:"unchecked,omitempty"` // a candidate has yet to repeat a run in which its like went wrong
}

// TableExhausted says that no further round of validation is recorded.
type TableExhausted struct{}

// Verdict is the advice that ends a study.
type Verdict string

// The verdicts.
const (
	Tuned       Verdict = "tuned"
	KeepDefault Verdict = "keep-default"
	Unvalidated Verdict = "unvalidated"
)

// Comparison is the validation of one candidate against another, or the default.
type Comparison struct {
	Name    string `json:"name"`
	Against string `json:"against"`
	stats.Comparison
}

// TuningCompleted gives a study's result.
type TuningCompleted struct {
	Verdict  Verdict      `json:"verdict"`
	Reason   string       `json:"reason"`
	Settings space.Config `json:"settings"` // what to use: empty under keep-default
	// Comparisons begins with the best candidate against the default.
	Comparisons []Comparison `json:"comparisons,omitempty"`
	// PerModel compares choosing for each model with Settings, if that was tried.
	PerModel *Comparison `json:"per_model,omitempty"`
	// Settle is the further solver time that would likely decide an open verdict.
	Settle float64 `json:"settle,omitempty"`
}

// Blind reports whether the result was left open by too short a cutoff.
func (e TuningCompleted) Blind() bool {
	return e.Verdict != Tuned && len(e.Comparisons) > 0 && e.Comparisons[0].Blind()
}

// TuningFailed ends a study that cannot go on.
type TuningFailed struct {
	Reason string `json:"reason"`
}

// Topics. A study's decisions form one chain, which tunerd extends by
// compare-and-set. An answer has a subject of its own, which is written once.
const (
	decision = "tuner.decision"
	job      = "tuner.job"
	chain    = "tuner.*"
	command  = "command"
)

func (ModelRegistered) topic() string           { return "model" }
func (TuningRequested) topic() string           { return command }
func (TuningStopped) topic() string             { return command }
func (TuningResumed) topic() string             { return command }
func (ClassPinned) topic() string               { return decision }
func (ModelsSplit) topic() string               { return decision }
func (TuningPlanned) topic() string             { return decision }
func (ModelExcluded) topic() string             { return decision }
func (ConfigurationDisqualified) topic() string { return decision }
func (LeaderChanged) topic() string             { return decision }
func (TrainingRequested) topic() string         { return command }
func (ExperimentRequested) topic() string       { return command }
func (CurveMeasured) topic() string             { return "curve" }
func (SolveRequested) topic() string            { return command }
func (SolvesImported) topic() string            { return command }
func (TableExhausted) topic() string            { return decision }
func (FinalistChosen) topic() string            { return decision }
func (TuningCompleted) topic() string           { return decision }
func (TuningFailed) topic() string              { return decision }
func (e SolveCompleted) topic() string          { return fmt.Sprint("solve.", e.Job) }
func (e SolveRetried) topic() string            { return fmt.Sprint("retry.", e.Job) }
func (e PredictorTrained) topic() string        { return "predictor." + e.ID }

func (e IndividualProposed) topic() string {
	if e.Answered {
		return decision
	}
	return job
}
