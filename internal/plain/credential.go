package plain

import (
	"slices"
	"strings"
)

// Credentials returns the words of a header, variable or option that its name shows to be secret.
// A short word is spared, since it may also be an ordinary one, and so is a path.
func Credentials(name, value string) []string {
	const shortest = 12
	const endings = "token secret password apikey api_key access_key secret_key private_key auth authorization cookie _pat"
	name = strings.TrimLeft(strings.ReplaceAll(strings.ToLower(name), "-", "_"), "x_")
	if name != "key" && !slices.ContainsFunc(strings.Fields(endings), func(end string) bool { return strings.HasSuffix(name, end) }) {
		return nil
	}
	return slices.DeleteFunc(strings.Fields(value), func(word string) bool { return len(word) < shortest || word[0] == '/' || word[0] == '~' })
}
