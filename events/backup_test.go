package events

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestBackupAndRestore(t *testing.T) {
	l, ctx := open(t, t.TempDir()), t.Context()
	backup := func() []byte {
		var b bytes.Buffer
		_, err := l.Backup(ctx, &b)
		check(t, err)
		return b.Bytes()
	}
	empty := backup()
	blobs := map[string][]byte{}
	for i := range 6 {
		data := bytes.Repeat([]byte{byte(i)}, i*partSize/3)
		digest, err := l.PutBytes(ctx, data)
		check(t, err)
		blobs[digest] = data
	}
	check(t, l.Append(ctx, "s", SolveCompleted{Job: 7}))
	start := backup()
	check(t, l.Append(ctx, "s", slices.Repeat([]Event{TuningStopped{}}, MaxBatch+2)...))
	whole := backup()

	restored, other := open(t, t.TempDir()), open(t, t.TempDir())
	check(t, other.Append(ctx, "s", SolveCompleted{Job: 8}))
	flipped := bytes.Clone(whole)
	flipped[len(flipped)-1]++
	for i, step := range []struct {
		into    *Log
		archive []byte
		want    string
	}{
		{restored, []byte("NAME model"), "not a backup"}, {restored, nil, "not a backup"},
		{restored, whole[:len(whole)-50], "damaged"}, {restored, flipped, "damaged"},
		{restored, empty, "<nil>"}, {restored, start, "<nil>"}, {restored, whole, "<nil>"},
		{restored, whole, "in use"}, {restored, start, "in use"}, {other, whole, "in use"},
	} {
		if _, err := step.into.Restore(ctx, bytes.NewReader(step.archive)); !strings.Contains(fmt.Sprint(err), step.want) {
			t.Fatalf("step %d: got %v, want %s", i, err, step.want)
		}
	}
	check(t, restored.Answer(ctx, "s", SolveCompleted{Job: 7})) // it is still answered
	if !slices.EqualFunc(replayed(t, l, All), replayed(t, restored, All), func(a, b Record) bool {
		return a.Seq == b.Seq && a.Subject == b.Subject && bytes.Equal(a.Data, b.Data)
	}) {
		t.Error("the logs differ")
	}
	for digest, want := range blobs {
		if got, err := restored.GetBytes(ctx, digest); err != nil || !bytes.Equal(got, want) {
			t.Errorf("a blob of %d bytes: %v", len(want), err)
		}
	}
}
