package reconcile

import "testing"

func TestHasAbsolutePath(t *testing.T) {
	for text, expected := range map[string]bool{
		"next: `git -C /srv/web merge ticket/t1`": true,
		"next: `teddy -C '/srv/my web' status`":   true,
		"origin/ticket/t1 has commits":            false,
		"https://example.com/pull/1 is closed":    false,
	} {
		if hasAbsolutePath(text) != expected {
			t.Errorf("%s: expected %t", text, expected)
		}
	}
}
