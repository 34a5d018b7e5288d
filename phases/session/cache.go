package session

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"time"
)

const (
	cacheDir = "agents"
	cacheTTL = 14 * 24 * time.Hour
)

// Cache is a key-value store of one session, with keys grouped by namespace. Each value is a separate file, so
// that concurrent hooks need no lock. It stores nothing if the session key is "".
type Cache struct {
	store      Store
	sessionKey string
}

// CacheFor returns the cache of the session key.
func (s Store) CacheFor(key string) Cache { return Cache{s, key} }

func (c Cache) pathSegments(namespace, key string) []string {
	sum := sha256.Sum256([]byte(key))
	return []string{cacheDir, c.sessionKey, namespace, hex.EncodeToString(sum[:8])}
}

// Set stores value under key in namespace. It ignores write errors.
func (c Cache) Set(namespace, key string, value []byte) {
	if c.sessionKey != "" {
		_ = c.store.Write(value, c.pathSegments(namespace, key)...)
	}
}

// Get returns the value of key in namespace, and whether it exists.
func (c Cache) Get(namespace, key string) ([]byte, bool) {
	value, err := os.ReadFile(c.store.path(c.pathSegments(namespace, key)...))
	return value, err == nil && c.sessionKey != ""
}

// Increment increments the counter key in namespace and returns its value, or 0 if it cannot be stored.
func (c Cache) Increment(namespace, key string) int {
	if c.sessionKey == "" {
		return 0
	}
	path, err := c.store.PreparePath(c.pathSegments(namespace, key)...)
	if err != nil {
		return 0
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return 0
	}
	defer file.Close()
	if _, err := file.WriteString("."); err != nil {
		return 0
	}
	info, err := file.Stat()
	if err != nil {
		return 0
	}
	return int(info.Size())
}

// HasNamespace reports whether namespace exists.
func (c Cache) HasNamespace(namespace string) bool {
	_, err := os.Stat(c.store.path(cacheDir, c.sessionKey, namespace))
	return err == nil && c.sessionKey != ""
}

// DeleteNamespace deletes namespace and all its values.
func (c Cache) DeleteNamespace(namespace string) {
	if c.HasNamespace(namespace) && !c.store.hasSymlink(cacheDir, c.sessionKey) {
		os.RemoveAll(c.store.path(cacheDir, c.sessionKey, namespace))
	}
}

// PruneCaches deletes the caches that were last modified more than cacheTTL ago.
func (s Store) PruneCaches() { s.PruneAndList(cacheDir, cacheTTL) }
