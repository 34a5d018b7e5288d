package phases

import (
	"fmt"
	"strconv"
	"strings"
)

// Pluralize returns count and noun, as in "1 task" or "3 tasks".
func Pluralize(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// JoinTruncated joins the first 8 items with commas, and appends the count of the others.
func JoinTruncated(items []string) string {
	const maxItems = 8
	if len(items) > maxItems {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:maxItems], ", "), len(items)-maxItems)
	}
	return strings.Join(items, ", ")
}

// FormatIDs converts ids to decimal strings.
func FormatIDs(ids []int) []string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.Itoa(id)
	}
	return texts
}
