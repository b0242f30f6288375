package settings

import "strings"

// nearest returns the first of the words that the fewest edits make of typed,
// or "" if each would have more than half of its letters changed.
func nearest(typed string, words []string) string {
	typed = squeeze(typed)
	best, least := "", -1
	for _, word := range words {
		edits := distance(typed, strings.ToLower(word))
		if edits <= min(len(typed), len(word))/2 && (least < 0 || edits < least) {
			best, least = word, edits
		}
	}
	return best
}

// suggestion ends a message that has listed the valid words.
func suggestion(word string) string {
	if word == "" {
		return ""
	}
	return "; the nearest is " + word
}

// advice names the nearest of the words, or else all of them, each after a prefix.
func advice(typed, prefix string, words []string) string {
	if word := nearest(typed, words); word != "" {
		return "the nearest is " + prefix + word
	}
	if prefix != "" {
		prefix += " followed by "
	}
	return "use " + prefix + "one of " + strings.Join(words, ", ")
}

// distance counts the insertions, deletions and replacements between two words.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
