package learn

import (
	"context"
	"slices"
	"strings"
	"testing"
)

const headerSize = len(magic) + 5

func tinyBlob(name string) []byte {
	return must(must(Train(context.Background(), small, draw(3, 2, 1), Options{Learner: name})).MarshalBinary())
}

func TestLoadRefusesDamage(t *testing.T) {
	blob := tinyBlob("tree")
	for i := range blob {
		flipped := slices.Clone(blob)
		flipped[i] ^= 4
		if _, err := Load(flipped); err == nil {
			t.Fatalf("a change to byte %d passed", i)
		} else if i == len(magic) && !strings.Contains(err.Error(), "format 5") {
			t.Errorf("another version gave %v", err)
		}
		if _, err := Load(blob[:i]); err == nil {
			t.Fatalf("the first %d bytes passed", i)
		}
	}
}

// use checks that whatever loads, despite a correct checksum on wrong contents, is safe.
func use(body []byte) {
	if p, err := Load(seal(body)); err == nil {
		p.Predict(sized(100), map[string]string{"cuts": "many"})
	}
}

func TestLoadSurvivesWrongContents(t *testing.T) {
	forEachLearner(t, func(_ *testing.T, o Options) {
		body := tinyBlob(o.Learner)[headerSize:]
		for i := 0; i < len(body); i += 1 + len(body)/300 {
			body[i]++
			use(body)
			body[i]--
		}
	})
}

func FuzzLoad(f *testing.F) {
	for _, name := range Names() {
		f.Add(tinyBlob(name)[headerSize:])
	}
	f.Fuzz(func(_ *testing.T, body []byte) { use(body) })
}
