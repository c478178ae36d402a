// These files run inside the package under test. They use nothing newer than Go 1.12, since the
// project's go.mod sets the language. This one has what the recorder and the driver share.

package runtime

import (
	"fmt"
	"math"
	"os"
	"reflect"
	"regexp"
	"sort"
	"time"
)

type (
	shipmoorObject = map[string]interface{}
	shipmoorList   = []interface{}
)

var shipmoorTrace, _ = os.OpenFile(os.Getenv("SHIPMOOR_TRACE")+"/output", os.O_WRONLY|os.O_APPEND, 0)

func shipmoorLog(line []byte) { fmt.Fprintf(shipmoorTrace, "\t\t%s\n", line) }

// shipmoorEncoder writes a value in the form of value.rs. Past its budget, the rest is opaque.
type shipmoorEncoder struct {
	budget       int
	callsGetters bool
}

func (encoder *shipmoorEncoder) encode(value reflect.Value, depth int) interface{} {
	inner := func(part reflect.Value) interface{} { return encoder.encode(part, depth+1) }
	if encoder.budget--; encoder.budget < 0 || depth > 10 {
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
		if value.Len() > encoder.budget {
			return "opaque"
		}
		items := shipmoorList{}
		for index := 0; index < value.Len(); index++ {
			items = append(items, inner(value.Index(index)))
		}
		return shipmoorObject{"list": items}
	case reflect.Map:
		keys := value.MapKeys()
		sort.Slice(keys, func(a, b int) bool { return fmt.Sprint(keys[a]) < fmt.Sprint(keys[b]) })
		entries := shipmoorList{}
		for _, key := range keys {
			entries = append(entries, shipmoorList{inner(key), inner(value.MapIndex(key))})
		}
		return shipmoorObject{"map": entries}
	case reflect.Struct:
		if moment, ok := value.Interface().(time.Time); ok {
			return shipmoorObject{"source": shipmoorObject{"text": moment.Format(time.RFC3339Nano)}}
		}
		fields := shipmoorList{}
		for index := 0; index < value.NumField(); index++ {
			if field := value.Type().Field(index); field.PkgPath == "" {
				fields = append(fields, shipmoorList{field.Name, inner(value.Field(index))})
			}
		}
		if len(fields) < value.NumField() && encoder.callsGetters {
			fields = append(fields, shipmoorGetters(value, inner)...)
		}
		return shipmoorObject{"object": shipmoorObject{"name": value.Type().Name(), "fields": fields}}
	}
	return "opaque"
}

// These look like getters, but change the value, wait, or tell how it is stored.
var shipmoorNoGetter = regexp.MustCompile("^(Try|Next|Pop|Scan|Wait|Read|Recv|Take|Run|Deq|Inc|Dec|Cap|Available)")

// shipmoorGetters gives what a caller sees of a struct's private fields: the result of each
// getter that gives the same value twice.
func shipmoorGetters(value reflect.Value, encode func(reflect.Value) interface{}) (fields shipmoorList) {
	if !value.CanAddr() {
		copied := reflect.New(value.Type()).Elem()
		copied.Set(value)
		value = copied
	}
	receiver := []reflect.Value{value.Addr()}
	for _, getter := range shipmoorGettersOf(value.Type()) {
		func() {
			defer func() { recover() }()
			result := getter.Func.Call(receiver)[0]
			if reflect.DeepEqual(result.Interface(), getter.Func.Call(receiver)[0].Interface()) {
				fields = append(fields, shipmoorList{getter.Name + "()", encode(result)})
			}
		}()
	}
	return fields
}

var shipmoorKnownGetters = map[reflect.Type][]reflect.Method{}

// shipmoorGettersOf gives the methods that take nothing and give a plain value. Of another
// package's type, it gives only String.
func shipmoorGettersOf(of reflect.Type) []reflect.Method {
	getters, isKnown := shipmoorKnownGetters[of]
	if isKnown {
		return getters
	}
	isOurs := of.PkgPath() == reflect.TypeOf(shipmoorEncoder{}).PkgPath()
	pointer := reflect.PtrTo(of)
	for index := 0; index < pointer.NumMethod(); index++ {
		method := pointer.Method(index)
		isGetter := method.Type.NumIn() == 1 && method.Type.NumOut() == 1 && shipmoorIsPlain(method.Type.Out(0))
		if isGetter && (method.Name == "String" || isOurs && !shipmoorNoGetter.MatchString(method.Name)) {
			getters = append(getters, method)
		}
	}
	shipmoorKnownGetters[of] = getters
	return getters
}

func shipmoorIsPlain(of reflect.Type) bool {
	if of.Kind() == reflect.Slice {
		of = of.Elem()
	}
	return of.Kind() <= reflect.Float64 || of.Kind() == reflect.String
}
