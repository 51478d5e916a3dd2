package trial

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOnlyWholePathsAreReplaced(t *testing.T) {
	for _, c := range []struct{ path, text, want string }{
		{"/app", "/app /app/a.go (/app) /app.", "P P/a.go (P) P."},
		{"/app", "/application src/app ./app /app-2", "/application src/app ./app /app-2"},
		{"/srv/app", "cc -I/srv/app/include file:///srv/app /srv/app2", "cc -IP/include file://P /srv/app2"},
	} {
		if got := replacePath(c.text, c.path, "P"); got != c.want {
			t.Errorf("%q became %q", c.text, got)
		}
	}
}

func TestMapStringsReachesEveryString(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("a\"\\\n<é😀\x00:{")))
		value, want := rapid.MapOf(text, text).Draw(t, "value"), map[string]string{}
		change := func(s string) string { return strings.ReplaceAll(s, "a", `b"`) }
		for name, s := range value {
			want[change(name)] = change(s)
		}
		encoded, _ := json.Marshal(value)
		var got map[string]string
		if err := json.Unmarshal(mapStrings(encoded, change), &got); err != nil || !maps.Equal(got, want) {
			t.Fatalf("%s became %q: %v", encoded, got, err)
		}
	})
}
