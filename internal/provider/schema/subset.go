package schema

import (
	"slices"

	"github.com/tidwall/gjson"
)

// narrow keeps the keywords that Gemini has. Of the rest, those that a model should know go in the description.
func narrow(o *object) {
	if o.has("const") {
		o.set("enum", "["+o.take("const").Raw+"]")
	}
	if o.has("oneOf") {
		o.set("anyOf", o.take("oneOf").Raw)
	}
	if types := o.get("type"); types.IsArray() {
		o.take("type")
		kinds := slices.DeleteFunc(types.Array(), func(t gjson.Result) bool { return t.Str == "null" })
		if len(kinds) == 1 {
			o.set("type", kinds[0].Raw)
		} else {
			o.remark("(type: " + types.Raw + ")")
		}
	}
	for _, m := range slices.Clone(*o) {
		switch m.key {
		case "type", "format", "title", "description", "items", "prefixItems", "minItems", "maxItems",
			"minimum", "maximum", "anyOf", "properties", "additionalProperties", "required":
		case "enum":
			if !slices.ContainsFunc(gjson.Parse(m.value).Array(), isNeitherTextNorNumber) {
				break
			}
			fallthrough
		case "default", "pattern", "minLength", "maxLength", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "uniqueItems":
			o.remark("(" + m.key + ": " + m.value + ")")
			fallthrough
		default:
			o.take(m.key)
		}
	}
}

func (o *object) requireOnlyDefined() {
	properties := members(o.get("properties"))
	o.require(slices.DeleteFunc(o.required(), func(name string) bool { return !properties.has(name) }))
}

func isNeitherTextNorNumber(v gjson.Result) bool {
	return v.Type != gjson.String && v.Type != gjson.Number
}
