package mip

import (
	"bytes"
	"hash/maphash"
)

// names is a list of names packed end to end: millions of them cost a few
// allocations and give the garbage collector nothing to scan.
type names struct {
	text []byte
	ends []uint32 // MaxBytes keeps these in range
}

func (n *names) add(name []byte) int32 {
	n.text = append(n.text, name...)
	n.ends = append(n.ends, uint32(len(n.text)))
	return int32(len(n.ends) - 1)
}

func (n *names) at(i int32) []byte {
	if i == 0 {
		return n.text[:n.ends[0]]
	}
	return n.text[n.ends[i-1]:n.ends[i]]
}

// index finds names' positions. It is a hash table with linear probing, which
// takes a fraction of a map's memory.
type index struct {
	names
	slots []slot // a power of two of them, at most half in use
}

type slot struct {
	hash uint32 // zero while the slot is free
	at   int32
}

var hashSeed = maphash.MakeSeed()

func newIndex() index { return index{slots: make([]slot, 64)} }

// probe returns the slot that holds name, or else the free one that would.
func (x *index) probe(name []byte) (*slot, uint32) {
	hash := uint32(maphash.Bytes(hashSeed, name)) | 1<<31
	for k := hash; ; k++ {
		s := &x.slots[int(k)&(len(x.slots)-1)]
		if s.hash == 0 || s.hash == hash && bytes.Equal(x.at(s.at), name) {
			return s, hash
		}
	}
}

func (x *index) find(name []byte) (at int32, found bool) {
	s, _ := x.probe(name)
	return s.at, s.hash != 0
}

// intern returns name's position, adding it at the end if it is new.
func (x *index) intern(name []byte) (at int32, added bool) {
	s, hash := x.probe(name)
	if s.hash != 0 {
		return s.at, false
	}
	at = x.add(name)
	*s = slot{hash, at}
	if 2*len(x.ends) > len(x.slots) {
		x.grow()
	}
	return at, true
}

func (x *index) grow() {
	slots := make([]slot, 2*len(x.slots))
	mask := len(slots) - 1
	for _, s := range x.slots {
		if s.hash == 0 {
			continue
		}
		k := int(s.hash) & mask
		for slots[k].hash != 0 {
			k = (k + 1) & mask
		}
		slots[k] = s
	}
	x.slots = slots
}
