// Package schema rewrites a tool's JSON Schema into one that a model's API takes.
// The result may allow more than the original, which the tool itself enforces.
package schema

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Rules are what one API demands beyond the rest. They all want a plain object
// at the root, items for every array, and no reference that leads nowhere.
type Rules struct {
	// Subset allows only the keywords that Gemini has, and no references.
	Subset bool
	// ValidName, if set, says which names an argument may have.
	ValidName func(string) bool
}

// maxInlined bounds the bytes that references add, since each can double a schema.
const maxInlined = 64 << 10

// Adapt returns a schema for any input, valid or not.
func (r Rules) Adapt(schema json.RawMessage) json.RawMessage {
	a := adapter{Rules: r}
	if text := strings.ToValidUTF8(string(schema), "\uFFFD"); gjson.Valid(text) {
		a.root = gjson.Parse(text)
	}
	root := a.adapt(a.root, true)
	for _, key := range []string{"enum", "const", "not"} {
		root.take(key)
	}
	root.set("type", `"object"`)
	var properties object
	for _, p := range members(root.get("properties")) {
		if r.ValidName == nil || r.ValidName(p.key) {
			properties = append(properties, p)
			continue
		}
		root.remark("Also takes the argument " + quote(p.key) + ": " + p.value)
		root.take("additionalProperties")
	}
	root.set("properties", properties.json())
	if r.Subset {
		root.requireOnlyDefined()
	}
	return json.RawMessage(root.json())
}

type adapter struct {
	Rules
	root    gjson.Result
	trail   []string // the references that are being inlined
	inlined int
}

// adapt rewrites one schema. A flat one has no reference and no alternatives at its top.
func (a *adapter) adapt(v gjson.Result, flat bool) object {
	o := members(v)
	if a.Subset {
		o.take("$defs")
		o.take("definitions")
	}
	modernise(&o)
	var parts, alternatives []gjson.Result
	if flat || a.Subset {
		parts = o.take("allOf").Array()
	}
	if flat {
		alternatives = append(o.take("anyOf").Array(), o.take("oneOf").Array()...)
	}
	for i, m := range o {
		o[i].value = a.adaptMember(m)
	}
	if ref := o.get("$ref"); ref.Exists() && (flat || a.Subset || !a.isDefinition(ref.Str)) {
		o.take("$ref")
		o.merge(a.inline(ref.Str, flat))
	}
	for _, part := range parts {
		o.merge(a.adapt(part, flat))
	}
	if len(alternatives) > 0 {
		o.merge(a.unite(alternatives))
	}
	if slices.ContainsFunc(o.get("type").Array(), func(t gjson.Result) bool { return t.Str == "array" }) && !o.has("items") {
		o.set("items", "{}")
	}
	if a.Subset {
		narrow(&o)
	}
	return o
}

func (a *adapter) nested(v gjson.Result) string {
	o := a.adapt(v, false)
	if a.Subset {
		o.requireOnlyDefined()
	}
	return o.json()
}

func (a *adapter) adaptMember(m member) string {
	switch value := gjson.Parse(m.value); m.key {
	case "properties", "patternProperties", "$defs", "definitions":
		named := members(value)
		for i := range named {
			named[i].value = a.nested(gjson.Parse(named[i].value))
		}
		return named.json()
	case "anyOf", "oneOf", "allOf", "prefixItems":
		return list(value.Array(), a.nested)
	case "items":
		return a.nested(value)
	case "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else":
		if !value.IsBool() {
			return a.nested(value)
		}
	}
	return m.value
}

// modernise replaces the forms of older drafts that are errors in draft 2020-12.
func modernise(o *object) {
	if items := o.get("items"); items.IsArray() {
		o.set("prefixItems", o.take("items").Raw)
	}
	for _, key := range []string{"exclusiveMinimum", "exclusiveMaximum"} {
		if o.get(key).IsBool() {
			o.take(key)
		}
	}
	o.require(o.required())
}

// isDefinition reports whether ref names one of the root's definitions, which outlast any rewriting.
func (a *adapter) isDefinition(ref string) bool {
	return strings.Count(ref, "/") == 2 && (strings.HasPrefix(ref, "#/$defs/") || strings.HasPrefix(ref, "#/definitions/")) && a.resolve(ref).Exists()
}

// resolve follows a JSON Pointer within the schema.
func (a *adapter) resolve(ref string) gjson.Result {
	ref, _ = url.PathUnescape(ref)
	steps, at := strings.Split(ref, "/"), a.root
	if steps[0] != "#" {
		return gjson.Result{}
	}
	for _, step := range steps[1:] {
		at = at.Get(gjson.Escape(strings.NewReplacer("~1", "/", "~0", "~").Replace(step)))
	}
	return at
}

// inline returns what ref leads to. Of a schema that holds itself, the inner copy keeps only its type.
func (a *adapter) inline(ref string, flat bool) object {
	target := a.resolve(ref)
	if slices.Contains(a.trail, ref) || a.inlined > maxInlined {
		return a.adapt(gjson.Parse(target.Get("{type}").Raw), flat)
	}
	a.trail, a.inlined = append(a.trail, ref), a.inlined+len(target.Raw)
	defer func() { a.trail = a.trail[:len(a.trail)-1] }()
	return a.adapt(target, flat)
}

// unite returns one object that takes the arguments of any of the alternatives.
func (a *adapter) unite(alternatives []gjson.Result) object {
	var properties object
	var always, choices []string
	forms := map[string][]string{} // of each property
	for i, alternative := range alternatives {
		o := a.adapt(alternative, true)
		for _, p := range members(o.get("properties")) {
			if !slices.Contains(forms[p.key], p.value) {
				forms[p.key] = append(forms[p.key], p.value)
			}
			if len(forms[p.key]) > 1 {
				p.value = `{"anyOf":[` + strings.Join(forms[p.key], ",") + `]}`
			}
			properties.set(p.key, p.value)
		}
		required := o.required()
		if choices = append(choices, list(required, quote)); i == 0 {
			always = required
		}
		always = slices.DeleteFunc(always, func(name string) bool { return !slices.Contains(required, name) })
	}
	united := object{{"properties", properties.json()}}
	united.require(always)
	if choices = slices.Compact(choices); len(choices) > 1 {
		united.remark("Give at least one of these sets of arguments: " + strings.Join(choices, " or "))
	}
	return united
}

// merge adds what other demands. Where both say something of one thing, o stands.
func (o *object) merge(other object) {
	for _, m := range other {
		switch {
		case m.key == "properties":
			properties := members(o.get("properties"))
			for _, p := range members(gjson.Parse(m.value)) {
				if !properties.has(p.key) {
					properties = append(properties, p)
				}
			}
			o.set("properties", properties.json())
		case m.key == "required":
			own := o.required()
			o.require(append(own, slices.DeleteFunc(other.required(), func(name string) bool { return slices.Contains(own, name) })...))
		case m.key == "description":
			o.remark(gjson.Parse(m.value).Str)
		case !o.has(m.key):
			o.set(m.key, m.value)
		}
	}
}
