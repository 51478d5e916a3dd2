package scripted

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// checkSchema returns what every API would find wrong with a tool's schema, if
// anything, or what more finds wrong with it or a schema inside it.
func checkSchema(root gjson.Result, more func(gjson.Result) string) string {
	if root.Get("type").Str != "object" {
		return "schema must be of type 'object'"
	}
	for _, key := range []string{"oneOf", "anyOf", "allOf", "enum", "not"} {
		if root.Get(key).Exists() {
			return "schema must not have '" + key + "' at the top level"
		}
	}
	for pending := []gjson.Result{root}; len(pending) > 0; {
		s := pending[0]
		pending = append(pending[1:], subschemas(s)...)
		switch ref := s.Get(`\$ref`); {
		case s.Get("items").IsArray():
			return "'items' is not of type 'object', 'boolean'"
		case s.Get("type").Str == "array" && !s.Get("items").Exists():
			return "array schema missing items"
		case s.Get("required").Exists() && !s.Get("required").IsArray():
			return "'required' is not of type 'array'"
		case ref.Exists() && !resolves(root, ref.Str):
			return "reference to undefined schema " + ref.Str
		case more != nil && more(s) != "":
			return more(s)
		}
	}
	return ""
}

func subschemas(s gjson.Result) (inner []gjson.Result) {
	for key, value := range s.ForEach {
		switch key.Str {
		case "properties", "$defs", "definitions", "anyOf", "oneOf", "allOf", "prefixItems":
			for _, one := range value.ForEach {
				inner = append(inner, one)
			}
		case "items", "additionalProperties":
			if value.IsObject() {
				inner = append(inner, value)
			}
		}
	}
	return inner
}

func resolves(root gjson.Result, ref string) bool {
	steps := strings.Split(ref, "/")
	for _, step := range steps[1:] {
		root = root.Get(gjson.Escape(step))
	}
	return steps[0] == "#" && root.Exists()
}

func checkAnthropicSchema(root gjson.Result) string {
	for name := range root.Get("properties").ForEach {
		if !identifier(strings.ReplaceAll(name.Str, ".", "_"), 64) {
			return "Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'"
		}
	}
	return checkSchema(root, nil)
}

func checkOpenAISchema(root gjson.Result) string {
	if !root.Get("properties").IsObject() {
		return "object schema missing properties"
	}
	return checkSchema(root, nil)
}

// checkGeminiSchema allows the keywords that Gemini documents, less the references, which it takes only in some places.
func checkGeminiSchema(s gjson.Result) string {
	const known = "type format title description enum items prefixItems minItems maxItems minimum maximum anyOf oneOf " +
		"properties additionalProperties required propertyOrdering"
	switch {
	case !s.IsObject():
		return "a schema must be an object"
	case unknownField(s, known) != "":
		return `Unknown name "` + unknownField(s, known) + `": Cannot find field.`
	case s.Get("type").IsArray():
		return `Unknown name "type": Proto field is not repeating, cannot start list.`
	case slices.ContainsFunc(s.Get("enum").Array(), func(v gjson.Result) bool { return v.Type != gjson.String && v.Type != gjson.Number }):
		return "enum: only allowed for strings and numbers"
	case slices.ContainsFunc(s.Get("required").Array(), func(name gjson.Result) bool { return !s.Get("properties").Map()[name.Str].Exists() }):
		return "required: property is not defined"
	}
	return ""
}
