// Makes our calls. Start at shipmoorDrive.

package runtime

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/ioutil"
	"os"
	"os/exec"
	"reflect"
	"strconv"
	"strings"
	"time"
)

const shipmoorTimeACall = time.Second

// shipmoorTemplate makes a call's inputs. It gives the call, and the inputs that the call could change.
type shipmoorTemplate func(shipmoorData) (func() shipmoorList, shipmoorList)

// shipmoorData has the numbers and strings of one call.
type shipmoorData []string

// whole gives a negative number in two's complement, which a conversion takes back.
func (data shipmoorData) whole(index int) uint64 {
	if number, err := strconv.ParseInt(data[index], 10, 64); err == nil {
		return uint64(number)
	}
	number, _ := strconv.ParseUint(data[index], 10, 64)
	return number
}

func (data shipmoorData) float(index int) float64 {
	number, _ := strconv.ParseFloat(data[index], 64)
	return number
}

func shipmoorValues(values ...interface{}) shipmoorList { return values }

func shipmoorDescribe(values shipmoorList) shipmoorList {
	described := shipmoorList{}
	for _, value := range values {
		encoder := shipmoorEncoder{budget: 2000, callsGetters: true}
		described = append(described, encoder.encode(reflect.ValueOf(value), 0))
	}
	return described
}

func shipmoorText(values ...interface{}) string { return fmt.Sprintf("%.2000s", fmt.Sprint(values...)) }

func shipmoorRaised(kind string, reason interface{}) shipmoorObject {
	message := fmt.Sprintf("%.300s", fmt.Sprint(reason))
	cause := "refusal"
	if kind == "panic" && (strings.HasPrefix(message, "runtime error") || strings.HasPrefix(message, "strings:")) {
		cause = "crash"
	}
	return shipmoorObject{"raised": shipmoorObject{"kind": kind, "message": message, "cause": cause}}
}

// shipmoorOutcome leaves the end unknown if the inputs cannot be made.
func shipmoorOutcome(template shipmoorTemplate, data shipmoorData, returnsError bool) (outcome shipmoorObject) {
	isPrepared := false
	outcome = shipmoorObject{}
	defer func() {
		if reason := recover(); reason != nil && isPrepared {
			outcome["end"] = shipmoorRaised("panic", reason)
		}
	}()
	action, watched := template(data)
	isPrepared = true
	results := action()
	var failure interface{}
	if last := len(results) - 1; returnsError {
		failure = results[last]
		results = results[:last]
	}
	if failure != nil {
		outcome["end"] = shipmoorRaised("error", failure)
	} else if described := shipmoorDescribe(results); len(results) == 1 {
		outcome["end"] = shipmoorObject{"returned": described[0]}
	} else {
		outcome["end"] = shipmoorObject{"returned": shipmoorObject{"tuple": described}}
	}
	texts := []string{shipmoorText(results...)}
	for _, input := range watched {
		texts = append(texts, shipmoorText(input))
	}
	outcome["inputs"] = shipmoorDescribe(watched)
	outcome["texts"] = texts
	return outcome
}

// shipmoorBatch has one function's calls. batch.rs describes the rows.
type shipmoorBatch struct {
	returnsError bool
	milliseconds time.Duration
	templates    []shipmoorTemplate
	rows         string
}

// shipmoorDrive makes the calls in other processes, since a call may end the one that it is in.
// The next process then goes on with the next call.
func shipmoorDrive(test string, batches []shipmoorBatch) {
	var index, first int
	var left time.Duration
	if _, err := fmt.Sscan(os.Getenv("SHIPMOOR_CALLS"), &index, &first, &left); err == nil {
		shipmoorMakeCalls(batches[index], first, time.Now().Add(left))
		return
	}
	program, _ := os.Executable()
	// The two trees differ, so what a call finds in its folder must not be the tree.
	folder, _ := ioutil.TempDir("", "calls")
	for index, batch := range batches {
		deadline := time.Now().Add(batch.milliseconds * time.Millisecond)
		for next := 0; next < strings.Count(batch.rows, "\n") && time.Now().Before(deadline); {
			child := exec.Command(program, "-test.run=^"+test+"$")
			order := fmt.Sprintf("SHIPMOOR_CALLS=%d %d %d", index, next, time.Until(deadline))
			child.Env = append(os.Environ(), order, "SHIPMOOR_FOLDER="+folder)
			ioutil.WriteFile(folder+"/.started", nil, 0600)
			child.Run()
			started, _ := ioutil.ReadFile(folder + "/.started")
			if len(started) == 0 {
				break
			}
			next += len(started)
		}
	}
}

// shipmoorMakeCalls adds a byte to the file .started as it starts on each row.
func shipmoorMakeCalls(batch shipmoorBatch, first int, deadline time.Time) {
	os.Chdir(os.Getenv("SHIPMOOR_FOLDER"))
	os.Args = []string{"program"}
	started, _ := os.Create(".started")
	os.Stdout, _ = os.Create(".printed")
	printed, _ := os.Open(".printed")
	// Nothing else can stop a call.
	watchdog := time.AfterFunc(shipmoorTimeACall, func() { os.Exit(1) })
	for index, row := range strings.Split(strings.TrimSuffix(batch.rows, "\n"), "\n")[first:] {
		fields := strings.Split(row, " ")
		id := json.Number(fields[0])
		times, _ := strconv.Atoi(fields[1])
		template, _ := strconv.Atoi(fields[2])
		var data shipmoorData
		for _, field := range fields[3:] {
			datum, _ := hex.DecodeString(field)
			data = append(data, string(datum))
		}
		if first+index == 0 {
			shipmoorLog([]byte("[" + id + ",{}]"))
		}
		started.WriteString(".")
		for ; times > 0 && time.Now().Before(deadline); times-- {
			watchdog.Reset(shipmoorTimeACall)
			outcome := shipmoorOutcome(batch.templates[template], data, batch.returnsError)
			text, _ := ioutil.ReadAll(printed)
			outcome["printed"] = fmt.Sprintf("%.20000s", text)
			line, _ := json.Marshal(shipmoorList{id, outcome})
			shipmoorLog(line)
		}
	}
}
