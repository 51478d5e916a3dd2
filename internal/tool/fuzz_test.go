package tool

import (
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"
)

// Arguments that are accepted mean the same once they are written out plainly.
func FuzzArguments(f *testing.F) {
	f.Add(`{"filePath":"a","count":"10","ratio":1e999,"-a":"true","items":"[{\"state\":\"In Progress\"}]","description":1}`)
	f.Fuzz(func(t *testing.T, raw string) {
		got, err := decode(raw)
		if err != nil || !json.Valid([]byte(raw)) || !utf8.ValidString(raw) {
			return
		}
		written, err := json.Marshal(got)
		if again, refused := decode(string(written)); err != nil || refused != nil || !reflect.DeepEqual(got, again) {
			t.Fatalf("%s gives %+v, and then %+v: %v, %v", raw, got, again, err, refused)
		}
	})
}
