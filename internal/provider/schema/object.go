package schema

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// An object keeps the order of its members, since models write arguments in the order of their schema.
type object []member

// A member's value is JSON.
type member struct{ key, value string }

func members(v gjson.Result) object {
	var o object
	if v.IsObject() {
		for key, value := range v.ForEach {
			o = append(o, member{key.Str, value.Raw})
		}
	}
	return o
}

func (o object) index(key string) int {
	return slices.IndexFunc(o, func(m member) bool { return m.key == key })
}

func (o object) has(key string) bool { return o.index(key) >= 0 }

func (o object) get(key string) gjson.Result {
	if i := o.index(key); i >= 0 {
		return gjson.Parse(o[i].value)
	}
	return gjson.Result{}
}

func (o *object) set(key, value string) {
	if i := o.index(key); i >= 0 {
		(*o)[i].value = value
	} else {
		*o = append(*o, member{key, value})
	}
}

// take removes a member, and returns its value.
func (o *object) take(key string) gjson.Result {
	value := o.get(key)
	*o = slices.DeleteFunc(*o, func(m member) bool { return m.key == key })
	return value
}

// remark adds to the description what the schema can no longer say.
func (o *object) remark(text string) {
	o.set("description", quote(strings.TrimSpace(o.get("description").Str+" "+text)))
}

// required returns the names of the properties that must be given.
func (o object) required() []string {
	var names []string
	for _, name := range o.get("required").Array() {
		if name.Type == gjson.String && !slices.Contains(names, name.Str) {
			names = append(names, name.Str)
		}
	}
	return names
}

func (o *object) require(names []string) {
	if len(names) == 0 {
		o.take("required")
	} else {
		o.set("required", list(names, quote))
	}
}

func (o object) json() string {
	parts := make([]string, len(o))
	for i, m := range o {
		parts[i] = quote(m.key) + ":" + m.value
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func list[T any](items []T, encode func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = encode(item)
	}
	return "[" + strings.Join(parts, ",") + "]"
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}
