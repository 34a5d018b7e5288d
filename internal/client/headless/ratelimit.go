package headless

import (
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"
)

var rateLimitPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[ (])[45]29($|[ ):])|rate[ _-]?limit|too many requests|overloaded|` +
		`usage limit|hit your [\w -]*limit|quota increase|exhausted your|resource[ _]exhausted`)
})

var retryDelayPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:retry|try again|resets?) (?:in|after) ((?:[\d.]+ ?(?:ms|[hms])[a-z]* ?)+)`)
})

var durationPartPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\d.]+) ?(ms|[hms])`)
})

// parseRateLimit reports whether the HTTP status or the message failure indicates a rate limit, and how long to wait.
func parseRateLimit(status int, failure string) (limited bool, wait time.Duration) {
	if status != http.StatusTooManyRequests && !rateLimitPattern().MatchString(failure) {
		return false, 0
	}
	if match := retryDelayPattern().FindStringSubmatch(failure); match != nil {
		for _, part := range durationPartPattern().FindAllStringSubmatch(strings.ToLower(match[1]), -1) {
			if d, err := time.ParseDuration(part[1] + part[2]); err == nil {
				wait += d
			}
		}
	}
	return true, wait
}
