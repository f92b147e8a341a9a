//go:build !linux

package worker

import "runtime"

func coreNumbers() (cores []int) {
	for core := range runtime.NumCPU() {
		cores = append(cores, core)
	}
	return cores
}
