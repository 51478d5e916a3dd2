package tool

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// A shape is the JSON form of an argument struct, or of one value in it.
type shape struct {
	name, help    string
	kind          string // a JSON Schema type
	optional      bool
	enum, aliases []string
	fields        []*shape // of an object, in the struct's order
	item          *shape   // of an array, or of an object whose keys are data
}

func shapeOf(t reflect.Type) *shape {
	switch t.Kind() {
	case reflect.String:
		return &shape{kind: "string"}
	case reflect.Bool:
		return &shape{kind: "boolean"}
	case reflect.Int:
		return &shape{kind: "integer"}
	case reflect.Float64:
		return &shape{kind: "number"}
	case reflect.Slice:
		return &shape{kind: "array", item: shapeOf(t.Elem())}
	case reflect.Map:
		return &shape{kind: "object", item: shapeOf(t.Elem())}
	}
	object := &shape{kind: "object"}
	for f := range t.Fields() {
		field := shapeOf(f.Type)
		field.name, field.optional = strings.CutSuffix(f.Tag.Get("json"), ",omitempty")
		field.help = f.Tag.Get("help")
		field.enum, field.aliases = commaList(f.Tag.Get("enum")), commaList(f.Tag.Get("alias"))
		object.fields = append(object.fields, field)
	}
	return object
}

func commaList(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == ',' })
}

// appendSchema keeps the fields in the struct's order, which is the order in
// which models then write them.
func (s *shape) appendSchema(b []byte) []byte {
	b = gjson.AppendJSONString(append(b, `{"type":`...), s.kind)
	if s.help != "" {
		b = gjson.AppendJSONString(append(b, `,"description":`...), s.help)
	}
	b = appendStrings(b, "enum", s.enum)
	switch {
	case s.kind == "array":
		b = s.item.appendSchema(append(b, `,"items":`...))
	case s.item != nil:
		b = s.item.appendSchema(append(b, `,"additionalProperties":`...))
	case s.kind == "object":
		b = append(b, `,"properties":{`...)
		var required []string
		for i, f := range s.fields {
			if f.help == "-" {
				continue
			}
			if i > 0 {
				b = append(b, ',')
			}
			b = f.appendSchema(append(gjson.AppendJSONString(b, f.name), ':'))
			if !f.optional {
				required = append(required, f.name)
			}
		}
		b = appendStrings(append(b, '}'), "required", required)
	}
	return append(b, '}')
}

func appendStrings(b []byte, key string, words []string) []byte {
	if len(words) == 0 {
		return b
	}
	return fmt.Appendf(b, `,"%s":["%s"]`, key, strings.Join(words, `","`))
}

// decode fills target from a model's arguments. It forgives what has only one
// meaning, such as "10" for 10, and refuses the rest: an argument that was
// silently ignored would change what the call does.
func (s *shape) decode(raw []byte, target any) error {
	if err := s.fill(reflect.ValueOf(target).Elem(), gjson.ParseBytes(raw), "arguments"); err != nil {
		return fmt.Errorf("%w. The arguments are: %s", err, s.usage())
	}
	return nil
}

func (s *shape) fill(v reflect.Value, value gjson.Result, name string) error {
	if value.Type == gjson.String && s.kind != "string" && gjson.Valid(value.Str) {
		value = gjson.Parse(value.Str)
	}
	switch {
	case s.kind == "string" && value.Type == gjson.String:
		return s.fillString(v, value.Str, name)
	case s.kind == "boolean" && value.IsBool():
		v.SetBool(value.Bool())
	case s.kind == "number" && value.Type == gjson.Number:
		v.SetFloat(max(-math.MaxFloat64, min(value.Num, math.MaxFloat64)))
	case s.kind == "integer" && value.Type == gjson.Number && value.Num == math.Trunc(value.Num):
		v.SetInt(int64(max(math.MinInt32, min(value.Num, math.MaxInt32))))
	case s.kind == "array" && value.IsArray():
		for i, element := range value.Array() {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			if err := s.item.fill(v.Index(i), element, name+"["+strconv.Itoa(i)+"]"); err != nil {
				return err
			}
		}
	case s.kind == "object" && value.IsObject() && s.item != nil:
		v.Set(reflect.MakeMap(v.Type()))
		for key, element := range value.ForEach {
			item := reflect.New(v.Type().Elem()).Elem()
			if err := s.item.fill(item, element, name+"."+key.Str); err != nil {
				return err
			}
			v.SetMapIndex(reflect.ValueOf(key.Str), item)
		}
	case s.kind == "object" && value.IsObject():
		return s.fillObject(v, value)
	default:
		return fmt.Errorf("%s must be of type %s", name, s.kind)
	}
	return nil
}

func (s *shape) fillString(v reflect.Value, text, name string) error {
	if len(s.enum) > 0 && (text != "" || !s.optional) {
		i := slices.IndexFunc(s.enum, func(word string) bool { return sameWord(word, text) })
		if i < 0 {
			return fmt.Errorf("%s must be one of: %s", name, strings.Join(s.enum, ", "))
		}
		text = s.enum[i]
	}
	v.SetString(text)
	return nil
}

func (s *shape) fillObject(v reflect.Value, object gjson.Result) error {
	given := make([]bool, len(s.fields))
	for key, value := range object.ForEach {
		i := slices.IndexFunc(s.fields, func(f *shape) bool { return f.answersTo(key.Str) })
		switch {
		case value.Type == gjson.Null, i < 0 && isRemark(key.Str):
			continue
		case i < 0:
			return fmt.Errorf("there is no argument %q", key.Str)
		case given[i]:
			return fmt.Errorf("%s is given twice", s.fields[i].name)
		}
		given[i] = true
		if err := s.fields[i].fill(v.Field(i), value, s.fields[i].name); err != nil {
			return err
		}
	}
	for i, f := range s.fields {
		if !given[i] && !f.optional {
			return fmt.Errorf("%s is missing", f.name)
		}
	}
	return nil
}

func (s *shape) answersTo(key string) bool {
	return sameWord(s.name, key) || slices.ContainsFunc(s.aliases, func(alias string) bool { return sameWord(alias, key) })
}

// isRemark reports whether key is one of the labels that other tools ask models
// to add, and that cannot change what a call does. Line numbers (-n) are always given.
func isRemark(key string) bool {
	return slices.Contains([]string{"description", "explanation", "activeForm", "header", "priority", "id", "-n"}, key)
}

// sameWord compares names without regard to case or separators: filePath is file_path.
func sameWord(a, b string) bool {
	squeeze := func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}
	return a == b || strings.EqualFold(strings.Map(squeeze, a), strings.Map(squeeze, b))
}

func (s *shape) usage() string {
	parts := make([]string, len(s.fields))
	for i, f := range s.fields {
		note := f.kind
		if f.item != nil && f.item.fields != nil {
			note = "array of {" + f.item.usage() + "}"
		}
		if f.optional {
			note += ", optional"
		}
		parts[i] = f.name + " (" + note + ")"
	}
	return strings.Join(parts, ", ")
}
