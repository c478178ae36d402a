// Records the calls that the tests make.

package runtime

import (
	"encoding/json"
	"reflect"
	"sync"
)

const (
	shipmoorMostCalls = 300
	shipmoorMostTries = 3000
	shipmoorMostSteps = 16
)

// shipmoorHistory has the methods that were called on an object, but not those that it called itself.
type shipmoorHistory struct {
	steps  shipmoorList
	isBusy bool
}

var shipmoorState = struct {
	sync.Mutex
	lines        map[string]bool
	calls, tries map[int]int
	histories    map[interface{}]*shipmoorHistory
}{lines: map[string]bool{}, calls: map[int]int{}, tries: map[int]int{}, histories: map[interface{}]*shipmoorHistory{}}

// shipmoorRecord logs a call. The object is the receiver if that is a pointer, and else nil.
// The result is to be called as the call ends.
func shipmoorRecord(id int, object interface{}, method string, inputs ...interface{}) func() {
	state := &shipmoorState
	state.Lock()
	defer state.Unlock()
	if state.tries[id]++; state.tries[id] > shipmoorMostTries {
		return func() {}
	}
	encoder := shipmoorEncoder{budget: 300}
	arguments := shipmoorList{}
	for _, input := range inputs {
		arguments = append(arguments, shipmoorObject{"value": encoder.encode(reflect.ValueOf(input), 0)})
	}
	call := shipmoorObject{"arguments": arguments}
	history := state.histories[object]
	if object != nil {
		if history == nil {
			history = &shipmoorHistory{steps: shipmoorList{}}
			state.histories[object] = history
		}
		unknown := shipmoorObject{"module": "", "name": ""}
		call["receiver"] = shipmoorObject{"made": shipmoorObject{"maker": unknown, "arguments": shipmoorList{}, "steps": history.steps}}
	}
	line, _ := json.Marshal(shipmoorList{id, call})
	if len(line) < 6000 && !state.lines[string(line)] && state.calls[id] < shipmoorMostCalls {
		state.lines[string(line)] = true
		state.calls[id]++
		shipmoorLog(line)
	}
	if history == nil || history.isBusy || len(history.steps) >= shipmoorMostSteps {
		return func() {}
	}
	history.isBusy = true
	return func() {
		state.Lock()
		defer state.Unlock()
		history.isBusy = false
		history.steps = append(history.steps, shipmoorObject{"method": method, "arguments": arguments})
	}
}
