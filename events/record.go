package events

import (
	"encoding/json"
	"encoding/json/jsontext"
	json2 "encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// version is the format of the events that this release writes, and the newest that it reads.
const version = 1

// A Record is an event at its place in the log.
type Record struct {
	Seq     uint64
	Study   string
	At      time.Time
	Event   Event // Unreadable if this release cannot decode it
	Subject string
	Data    []byte // as stored
}

// Decided reports whether the record is a link in its study's chain of decisions.
func (r Record) Decided() bool {
	return r.Subject == subject(r.Study, decision) || r.Subject == subject(r.Study, job)
}

// Unreadable stands for a message that is malformed or of a newer version.
type Unreadable struct {
	Cause string
	Later bool // a later release wrote it, and can read it
}

func (Unreadable) topic() string { panic("an unreadable event cannot be published") }

// envelope is the stored form. The time is inside it so that it survives a restore.
type envelope[T any] struct {
	Type    string    `json:"type"`
	Version int       `json:"v"`
	At      time.Time `json:"at"`
	Data    T         `json:"data"`
}

// decoders is keyed by the stored type names, which are the Go types' names.
var decoders = map[string]func([]byte) (Event, error){
	"ModelRegistered":           decodeAs[ModelRegistered],
	"TuningRequested":           decodeAs[TuningRequested],
	"TuningStopped":             decodeAs[TuningStopped],
	"TuningResumed":             decodeAs[TuningResumed],
	"ClassPinned":               decodeAs[ClassPinned],
	"ModelsSplit":               decodeAs[ModelsSplit],
	"TuningPlanned":             decodeAs[TuningPlanned],
	"IndividualProposed":        decodeAs[IndividualProposed],
	"SolveCompleted":            decodeAs[SolveCompleted],
	"SolveRetried":              decodeAs[SolveRetried],
	"SolveRequested":            decodeAs[SolveRequested],
	"SolvesImported":            decodeAs[SolvesImported],
	"ExperimentRequested":       decodeAs[ExperimentRequested],
	"CurveMeasured":             decodeAs[CurveMeasured],
	"TableExhausted":            decodeAs[TableExhausted],
	"ModelExcluded":             decodeAs[ModelExcluded],
	"ConfigurationDisqualified": decodeAs[ConfigurationDisqualified],
	"LeaderChanged":             decodeAs[LeaderChanged],
	"TrainingRequested":         decodeAs[TrainingRequested],
	"PredictorTrained":          decodeAs[PredictorTrained],
	"FinalistChosen":            decodeAs[FinalistChosen],
	"TuningCompleted":           decodeAs[TuningCompleted],
	"TuningFailed":              decodeAs[TuningFailed],
}

// Vocabulary differs between two releases if one can read events that the other cannot.
func Vocabulary() string { return fmt.Sprint(version, slices.Sorted(maps.Keys(decoders))) }

func decodeAs[E Event](data []byte) (Event, error) {
	var event E
	err := json2.Unmarshal(data, &event)
	return event, err
}

func subject(study, topic string) string { return "miptune." + study + "." + topic }

func encode(event Event) ([]byte, error) {
	return json.Marshal(envelope[Event]{reflect.TypeOf(event).Name(), version, time.Now().UTC(), event})
}

var studyPattern = regexp.MustCompile(`^[\w-]{1,64}$`)

// decode uses the second version of the JSON package, which reads several times as fast.
func decode(seq uint64, at string, data []byte) Record {
	r := Record{Seq: seq, Subject: at, Data: data}
	r.Study, _, _ = strings.Cut(strings.TrimPrefix(at, "miptune."), ".")
	var stored envelope[jsontext.Value]
	err := json2.Unmarshal(data, &stored)
	switch decoder := decoders[stored.Type]; {
	case err != nil:
	case stored.Version > version || decoder == nil:
		err = fmt.Errorf("%q in version %d is unknown to this release; upgrade miptune", stored.Type, stored.Version)
	default:
		r.At = stored.At
		r.Event, err = decoder(stored.Data)
	}
	// Permissions go by subject, and whoever may answer a job must not end a study that way.
	if err == nil && (!studyPattern.MatchString(r.Study) || at != subject(r.Study, r.Event.topic())) {
		err = fmt.Errorf("%T does not belong on this subject", r.Event)
	}
	// The package varies this error's words from run to run, but every replay must give the same cause.
	if e, ok := errors.AsType[*json2.SemanticError](err); ok {
		err = errors.Join(fmt.Errorf("a wrong value at %q", e.JSONPointer), e.Err)
	}
	if err != nil {
		r.Event = Unreadable{Cause: strings.ReplaceAll(err.Error(), "\n", ": "), Later: stored.Version > version}
	}
	return r
}
