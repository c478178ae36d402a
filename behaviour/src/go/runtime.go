// Runs inside the package under test: shipmoorRecord records the tests' calls, and shipmoorDrive
// makes ours. It uses nothing newer than Go 1.12, since the project's go.mod sets the language.

package runtime

import (
	"encoding/json"
	"fmt"
	"io/ioutil"
	"math"
	"os"
	"reflect"
	"sort"
	"strings"
	"sync"
	"time"
)

const (
	shipmoorMostCalls     = 300
	shipmoorMostTries     = 3000
	shipmoorTimeACall     = time.Second
	shipmoorTimeAFunction = 4 * time.Second
)

var shipmoorTrace = os.Getenv("SHIPMOOR_TRACE") + "/output"

type shipmoorObject = map[string]interface{}

// shipmoorCall makes a call's inputs. It gives the call, and the inputs that the call could change.
type shipmoorCall struct {
	id      int
	prepare func() (func() []interface{}, []interface{})
}

var shipmoorState struct {
	sync.Mutex
	lines map[string]bool
	calls map[int]int
	tries map[int]int
}

func shipmoorLog(line []byte) {
	file, err := os.OpenFile(shipmoorTrace, os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		fmt.Fprintf(file, "\t\t%s\n", line)
		file.Close()
	}
}

// shipmoorEncode writes a value in the form of value.rs. Past its budget, the rest is opaque.
func shipmoorEncode(value reflect.Value, budget *int, depth int) interface{} {
	inner := func(part reflect.Value) interface{} { return shipmoorEncode(part, budget, depth+1) }
	if *budget--; *budget < 0 || depth > 10 {
		return "opaque"
	}
	switch value.Kind() {
	case reflect.Invalid:
		return "null"
	case reflect.Ptr, reflect.Interface:
		return inner(value.Elem())
	case reflect.Bool:
		return shipmoorObject{"bool": value.Bool()}
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return shipmoorObject{"int": value.Int()}
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return shipmoorObject{"int": value.Uint()}
	case reflect.Float32, reflect.Float64:
		if math.IsNaN(value.Float()) || math.IsInf(value.Float(), 0) {
			return shipmoorObject{"source": shipmoorObject{"text": fmt.Sprint(value.Float())}}
		}
		if value.Kind() == reflect.Float32 {
			return shipmoorObject{"float": float32(value.Float())}
		}
		return shipmoorObject{"float": value.Float()}
	case reflect.String:
		return shipmoorObject{"str": fmt.Sprintf("%.20000s", value.String())}
	case reflect.Slice, reflect.Array:
		if value.Len() > *budget {
			return "opaque"
		}
		items := []interface{}{}
		for index := 0; index < value.Len(); index++ {
			items = append(items, inner(value.Index(index)))
		}
		return shipmoorObject{"list": items}
	case reflect.Map:
		keys := value.MapKeys()
		sort.Slice(keys, func(a, b int) bool { return fmt.Sprint(keys[a]) < fmt.Sprint(keys[b]) })
		entries := []interface{}{}
		for _, key := range keys {
			entries = append(entries, []interface{}{inner(key), inner(value.MapIndex(key))})
		}
		return shipmoorObject{"map": entries}
	case reflect.Struct:
		if moment, ok := value.Interface().(time.Time); ok {
			return shipmoorObject{"source": shipmoorObject{"text": moment.Format(time.RFC3339Nano)}}
		}
		fields := []interface{}{}
		for index := 0; index < value.NumField(); index++ {
			if field := value.Type().Field(index); field.PkgPath == "" {
				fields = append(fields, []interface{}{field.Name, inner(value.Field(index))})
			}
		}
		return shipmoorObject{"object": shipmoorObject{"name": value.Type().Name(), "fields": fields}}
	}
	return "opaque"
}

func shipmoorDescribe(value interface{}) interface{} {
	budget := 2000
	described := shipmoorEncode(reflect.ValueOf(value), &budget, 0)
	// A struct's fields are often all private, and its text is then all that a caller sees.
	outer, _ := described.(shipmoorObject)
	object, isStruct := outer["object"].(shipmoorObject)
	if _, hasText := value.(fmt.Stringer); hasText && isStruct {
		text := []interface{}{"String()", shipmoorObject{"str": fmt.Sprint(value)}}
		object["fields"] = append(object["fields"].([]interface{}), text)
	}
	return described
}

func shipmoorRecord(id int, inputs ...interface{}) {
	state := &shipmoorState
	state.Lock()
	defer state.Unlock()
	if state.lines == nil {
		state.lines, state.calls, state.tries = map[string]bool{}, map[int]int{}, map[int]int{}
	}
	if state.tries[id]++; state.tries[id] > shipmoorMostTries || state.calls[id] >= shipmoorMostCalls {
		return
	}
	budget := 300
	arguments := []interface{}{}
	for _, input := range inputs {
		arguments = append(arguments, shipmoorObject{"value": shipmoorEncode(reflect.ValueOf(input), &budget, 0)})
	}
	line, _ := json.Marshal([]interface{}{id, shipmoorObject{"arguments": arguments}})
	if len(line) < 6000 && !state.lines[string(line)] {
		state.lines[string(line)] = true
		state.calls[id]++
		shipmoorLog(line)
	}
}

func shipmoorValues(values ...interface{}) []interface{} { return values }

func shipmoorRaised(kind string, cause interface{}) shipmoorObject {
	message := fmt.Sprintf("%.300s", fmt.Sprint(cause))
	isCrash := kind == "panic" && (strings.HasPrefix(message, "runtime error") || strings.HasPrefix(message, "strings:"))
	return shipmoorObject{"raised": shipmoorObject{"kind": kind, "message": message, "is_crash": isCrash}}
}

// shipmoorOutcome leaves the end unknown if the inputs cannot be made.
func shipmoorOutcome(call shipmoorCall, returnsError bool) (outcome shipmoorObject) {
	var action func() []interface{}
	var watched []interface{}
	outcome = shipmoorObject{}
	defer func() {
		if cause := recover(); cause != nil && action != nil {
			outcome["end"] = shipmoorRaised("panic", cause)
		}
	}()
	action, watched = call.prepare()
	results := action()
	if last := len(results) - 1; returnsError && results[last] != nil {
		return shipmoorObject{"end": shipmoorRaised("error", results[last])}
	} else if returnsError {
		results = results[:last]
	}
	described, inputs, texts := []interface{}{}, []interface{}{}, []string{fmt.Sprint(results...)}
	for _, result := range results {
		described = append(described, shipmoorDescribe(result))
	}
	for _, input := range watched {
		inputs = append(inputs, shipmoorDescribe(input))
		texts = append(texts, fmt.Sprint(input))
	}
	var returned interface{} = shipmoorObject{"tuple": described}
	if len(described) == 1 {
		returned = described[0]
	}
	return shipmoorObject{"end": shipmoorObject{"returned": returned}, "inputs": inputs, "texts": texts}
}

func shipmoorDrive(returnsError bool, calls []shipmoorCall) {
	emit := func(id int, outcome shipmoorObject) {
		line, _ := json.Marshal([]interface{}{id, outcome})
		shipmoorLog(line)
	}
	// The two trees differ, so what a call finds in its folder must not be the tree.
	folder, _ := ioutil.TempDir("", "calls")
	os.Chdir(folder)
	printed, _ := ioutil.TempFile("", "printed")
	stdout := os.Stdout
	os.Stdout, os.Args = printed, []string{"program"}
	defer func() { os.Stdout = stdout }()

	emit(calls[0].id, shipmoorObject{})
	deadline := time.Now().Add(shipmoorTimeAFunction)
	for index := 0; index < 2*len(calls) && time.Now().Before(deadline); index++ {
		call := calls[index/2]
		printed.Truncate(0)
		printed.Seek(0, 0)
		done := make(chan shipmoorObject, 1)
		go func() { done <- shipmoorOutcome(call, returnsError) }()
		select {
		case outcome := <-done:
			text := make([]byte, 20000)
			length, _ := printed.ReadAt(text, 0)
			outcome["printed"] = string(text[:length])
			emit(call.id, outcome)
		case <-time.After(shipmoorTimeACall):
			// Nothing can stop the call, and it would write into the outcomes of those after it.
			os.Exit(1)
		}
	}
}
