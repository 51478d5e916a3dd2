package tool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Rank returns the items that match some word of a query, the best first. A rare word counts
// for more than a common one, and a word in the name for more than one in the description.
func Rank[T comparable](items []T, query string, words func(T) (name, description string)) []T {
	scores := map[T]float64{}
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		weights := map[T]float64{}
		for _, item := range items {
			if name, description := words(item); strings.Contains(strings.ToLower(name), word) {
				weights[item] = 3
			} else if strings.Contains(strings.ToLower(description), word) {
				weights[item] = 1
			}
		}
		for item, weight := range weights {
			scores[item] += weight / float64(len(weights))
		}
	}
	found := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return scores[item] == 0 })
	slices.SortStableFunc(found, func(a, b T) int { return cmp.Compare(scores[b], scores[a]) })
	return found
}

// Best lists the items that match a query best, each as describe has it, and counts the rest. It returns "" if none matches.
func Best[T comparable](items []T, query string, words func(T) (name, description string), describe func(item T, width int) string) string {
	const most, width = 15, 1000
	found := Rank(items, query, words)
	var text strings.Builder
	for _, item := range found[:min(len(found), most)] {
		text.WriteString(describe(item, width))
	}
	if len(found) > most {
		fmt.Fprintf(&text, "%d more match less well.", len(found)-most)
	}
	return text.String()
}
