package processor

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// A key is hidden wherever it stands, and lines keep their numbers.
func FuzzRedact(f *testing.F) {
	const key = "the-key-0123456789"
	f.Add("-----BEGIN RSA PRIVATE KEY-----\nQUJDREVGR0g=\n", "\n12\texport A_TOKEN='0123456789abc'\n//x/:_authToken=0123456789abc\r\n")
	r := newRedactor([]string{"KEY=" + key}, []string{"KEY"})
	f.Fuzz(func(t *testing.T, before, after string) {
		text := before + key + after
		if got := r.redactSettings(r.redact(text)); strings.Contains(got, key) || strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Fatalf("%q becomes %q", text, got)
		}
	})
}

func FuzzWhatIsFoundInText(f *testing.F) {
	f.Add("See @a.go, @\"b c\" and\n```json\n{\"decision\": \"block\", \"reason\": \"no\"}\n```")
	f.Fuzz(func(t *testing.T, text string) {
		readHookOutput(text)
		for _, found := range append(mentions(text), string(jsonIn(text))) {
			if !strings.Contains(text, found) && utf8.ValidString(text) && !strings.Contains(text, `\`) {
				t.Fatalf("%q is not in %q", found, text)
			}
		}
	})
}
