package document

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"cadre/internal/diag"
	"cadre/internal/fsutil"
	"cadre/internal/plain"
)

const maxStoredBytes = 512 << 20

// A Format is a kind of JSON file that cadre writes, and that users keep and pass around.
// Such a file is an object whose "format" is Name.
type Format struct {
	Name    string
	Version int
	// Remake says how to get a good file.
	Remake string
}

// Read decodes the file at path, which may be a pipe. Its error is a diag.Diagnostic.
func (f Format) Read(path string, into any) error {
	data, err := readStored(path)
	if err != nil {
		return f.Fault(path, "cannot read it: "+fsutil.Cause(err).Error())
	}
	text := plain.Decode(data)
	at := func(offset int, message, fix string) error {
		before := text[:min(max(offset, 0), len(text))]
		column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
		return diag.Diagnostic{Severity: diag.Error, Path: path, Line: strings.Count(before, "\n") + 1, Column: column + 1, Message: message, Fix: cmp.Or(fix, f.Remake)}
	}
	format, version := gjson.Get(text, "format"), gjson.Get(text, "version")
	if format.Str == f.Name && version.Int() > int64(f.Version) {
		return at(version.Index, fmt.Sprintf("this %s is of version %d, and this cadre reads up to version %d", f.Name, version.Int(), f.Version), "update cadre")
	}
	err = json.Unmarshal([]byte(text), into)
	syntax, _ := errors.AsType[*json.SyntaxError](err)
	mistyped, _ := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case strings.TrimSpace(text) == "":
		return f.Fault(path, "the file is empty")
	case syntax != nil && int(syntax.Offset) == len(text) && strings.HasPrefix(strings.TrimSpace(text), "{"):
		return at(len(strings.TrimRight(text, "\n")), "the file is cut short", "")
	case format.Str != f.Name || version.Int() < 1:
		return at(format.Index, fmt.Sprintf(`this is not a %s, which starts with "format": %[1]q and a "version"`, f.Name), "")
	case syntax != nil:
		return at(int(syntax.Offset)-1, "the file is not valid JSON: "+syntax.Error(), "")
	case mistyped != nil:
		return at(int(mistyped.Offset)-1, fmt.Sprintf("%s cannot be a JSON %s", mistyped.Field, mistyped.Value), "")
	case err != nil:
		return f.Fault(path, err.Error())
	}
	return nil
}

// Fault returns an error about a file of this format as a whole.
func (f Format) Fault(path, message string) error {
	return diag.Diagnostic{Severity: diag.Error, Path: path, Message: message, Fix: f.Remake}
}

func readStored(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tooLarge := fmt.Errorf("it is over the limit of %d MB", maxStoredBytes>>20)
	if info, err := file.Stat(); err == nil && info.Size() > maxStoredBytes {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(file, maxStoredBytes+1))
	if len(data) > maxStoredBytes {
		return nil, tooLarge
	}
	return data, err
}

// TooNew returns the error for one of cadre's own records that a later release has written.
func TooNew(path string, version, newest int) error {
	return fmt.Errorf("%s is of version %d, and this cadre reads version %d; update cadre", path, version, newest)
}
