package mdstate

import (
	"crypto/sha256"
	"encoding/hex"
)

// ComputeDigest returns the SHA-256 of text, in hexadecimal.
func ComputeDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
