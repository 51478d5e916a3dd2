package provider_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cadre/internal/llm"
	"cadre/internal/provider/schema"
	"cadre/internal/provider/wire"
	"cadre/internal/scripted"
)

func TestSchemasKeepTheirMeaning(t *testing.T) {
	const sound = `{"type":"object","properties":{"z":{"type":"string"},"a":{"type":"object","additionalProperties":{"type":"string"}}},"required":["z"],"additionalProperties":false}`
	const tree = `{"type":"object","properties":{"t":{"$ref":"#/$defs/T"}},"$defs":{"T":{"type":"object","properties":{"left":{"$ref":"#/$defs/T"}}}}}`
	whole, subset := schema.Rules{}, schema.Rules{Subset: true}
	for _, tc := range []struct {
		rules    schema.Rules
		in, want string
	}{
		{whole, sound, sound},
		{subset, sound, sound},
		{whole, tree, tree},
		{subset, tree, `{"type":"object","properties":{"t":{"type":"object","properties":{"left":{"type":"object"}}}}}`},
		{whole, `nonsense`, `{"type":"object","properties":{}}`},
		{whole, `{"$ref":"#/definitions/A","definitions":{"A":{"properties":{"a":{}}}}}`, `{"definitions":{"A":{"properties":{"a":{}}}},"properties":{"a":{}},"type":"object"}`},
		{whole, `{"oneOf":[{"properties":{"k":{"const":1},"a":{}},"required":["k","a"]},{"properties":{"k":{"const":2}},"required":["k"]}]}`,
			`{"properties":{"k":{"anyOf":[{"const":1},{"const":2}]},"a":{}},"required":["k"],` +
				`"description":"Give at least one of these sets of arguments: [\"k\",\"a\"] or [\"k\"]","type":"object"}`},
		{subset, `{"allOf":[{"required":["a","b"]},{"properties":{"a":true}}]}`, `{"required":["a"],"properties":{"a":{}},"type":"object"}`},
		{subset, `{"properties":{"const":{"type":["integer","null"],"default":3,"x-other":1},"b":{"const":"x"},"c":{"$ref":"#/properties/b"}}}`,
			`{"properties":{"const":{"type":"integer","description":"(default: 3)"},"b":{"enum":["x"]},"c":{"enum":["x"]}},"type":"object"}`},
		{schema.Rules{ValidName: func(name string) bool { return name == "a" }}, `{"properties":{"a":{},"$top":{}},"additionalProperties":false}`,
			`{"properties":{"a":{}},"type":"object","description":"Also takes the argument \"$top\": {}"}`},
	} {
		equal(t, string(tc.rules.Adapt(json.RawMessage(tc.in))), tc.want)
	}
}

func TestReferencesCannotBlowUpASchema(t *testing.T) {
	var definitions []string
	for i := range 60 {
		definitions = append(definitions, fmt.Sprintf(`"%d":{"properties":{"a":{"$ref":"#/$defs/%d"},"b":{"$ref":"#/$defs/%[2]d"}}}`, i, i+1))
	}
	if size := len(schema.Rules{Subset: true}.Adapt([]byte(`{"$ref":"#/$defs/0","$defs":{` + strings.Join(definitions, ",") + `}}`))); size > 1<<17 {
		t.Errorf("the schema grew to %d bytes", size)
	}
}

func drawSchema(t *rapid.T, depth int) string {
	members := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{
		`"type":"object"`, `"type":"array"`, `"type":["array","null"]`, `"type":["string","number"]`, `"const":true`, `"enum":["a",null]`,
		`"required":["a","$b"]`, `"required":true`, `"pattern":"^a"`, `"exclusiveMinimum":true`, `"$schema":"x"`, `"description":"d"`,
		`"$ref":"#"`, `"$ref":"#/$defs/A"`, `"$ref":"#/properties/a"`, `"$ref":"#/anyOf/0"`, `"$ref":"other.json"`, `"additionalProperties":false`,
		`"additionalProperties":@`, `"properties":{"a":@,"$b":@,"type":true}`, `"$defs":{"A":@}`, `"items":@`, `"items":[@]`,
		`"anyOf":[@,@]`, `"oneOf":[@,@]`, `"allOf":[@,@]`, `"not":@`,
	}), 0, 5, func(m string) string { return strings.Split(m, ":")[0] }).Draw(t, "members")
	text := "{" + strings.Join(members, ",") + "}"
	for strings.Contains(text, "@") {
		inner := "{}"
		if depth > 0 {
			inner = drawSchema(t, depth-1)
		}
		text = strings.Replace(text, "@", inner, 1)
	}
	return text
}

func TestAnySchemaIsAccepted(t *testing.T) {
	eachFormat(t, func(t *testing.T, api string) {
		c := newTalk(t, api, scripted.Reply{Text: "Fine.", Times: -1})
		rapid.Check(t, func(t *rapid.T) {
			c.Tools = nil
			for i := range 10 {
				c.Tools = append(c.Tools, llm.ToolSpec{Name: fmt.Sprint("t", i), Schema: json.RawMessage(drawSchema(t, 2))})
			}
			if _, err := c.try(); err != nil {
				t.Fatal(err)
			}
		})
	})
}

func TestEachToolIsAdaptedOnce(t *testing.T) {
	var service wire.Service
	adapted := 0
	for _, text := range []string{"1", "1", "2", "1"} {
		items := service.Tools([]llm.ToolSpec{{Name: "a", Schema: json.RawMessage(text)}}, func(t llm.ToolSpec) any {
			adapted++
			return t.Schema
		})
		equal(t, string(items[0]), ","+text)
	}
	equal(t, adapted, 2)
}
