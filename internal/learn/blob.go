package learn

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/fxamacker/cbor/v2"

	"github.com/miptune/miptune/internal/space"
)

// A blob is the magic word, the version, a CRC-32 of the rest, and saved as CBOR.
const (
	magic   = "miptune predictor\n"
	version = 1
)

type saved struct {
	State   state
	Space   []byte // JSON
	Learner cbor.RawMessage
}

var errDamaged = errors.New("the predictor is damaged: train it again")

// MarshalBinary saves the predictor. Equal predictors give equal bytes.
func (p *Predictor) MarshalBinary() ([]byte, error) {
	mode, err := cbor.CoreDetEncOptions().EncMode()
	if err != nil {
		return nil, err
	}
	s := saved{State: p.state}
	if s.Space, err = json.Marshal(p.encoder.space); err != nil {
		return nil, err
	}
	if s.Learner, err = mode.Marshal(p.learner); err != nil {
		return nil, err
	}
	body, err := mode.Marshal(s)
	if err != nil {
		return nil, err
	}
	return seal(body), nil
}

func seal(body []byte) []byte {
	return append(binary.BigEndian.AppendUint32(append([]byte(magic), version), crc32.ChecksumIEEE(body)), body...)
}

// Load reads what MarshalBinary wrote, on any machine.
func Load(blob []byte) (*Predictor, error) {
	rest, ok := bytes.CutPrefix(blob, []byte(magic))
	switch {
	case !ok || len(rest) < 5:
		return nil, errors.New("this is not a miptune predictor")
	case rest[0] != version:
		return nil, fmt.Errorf("the predictor has format %d and this miptune reads format %d: train it again", rest[0], version)
	case binary.BigEndian.Uint32(rest[1:]) != crc32.ChecksumIEEE(rest[5:]):
		return nil, errDamaged
	}
	p, err := decode(rest[5:])
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", errDamaged, err)
	}
	return p, nil
}

func decode(body []byte) (*Predictor, error) {
	mode, err := cbor.DecOptions{
		MaxArrayElements: math.MaxInt32, UTF8: cbor.UTF8DecodeInvalid,
		NaN: cbor.NaNDecodeForbidden, Inf: cbor.InfDecodeForbidden,
	}.DecMode()
	if err != nil {
		return nil, err
	}
	var s saved
	if err := mode.Unmarshal(body, &s); err != nil {
		return nil, err
	}
	sp := new(space.Space)
	if err := json.Unmarshal(s.Space, sp); err != nil {
		return nil, err
	}
	m, err := Options{Learner: s.State.Method}.method()
	if s.State.Command {
		m = commandMethod(s.State.Method, nil)
	} else if err != nil {
		return nil, err
	}
	p := &Predictor{s.State, newEncoder(sp, s.State.Features, s.State.Paper), m.new()}
	if err := mode.Unmarshal(s.Learner, p.learner); err != nil {
		return nil, err
	}
	if !p.learner.valid(p.encoder.layout) {
		return nil, errors.New("the learner does not match the space")
	}
	return p, nil
}
