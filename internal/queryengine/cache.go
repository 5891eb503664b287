package queryengine

import "sync"

// cache remembers what was parsed from texts, so that a task that runs every
// second is read once. When it is full it starts afresh.
type cache[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]V
	size    int
}

// Sizes in bytes of text.
const (
	cacheSize      = 1 << 20
	cacheEntrySize = cacheSize / 8
)

func (c *cache[K, V]) get(key K, size int, parse func() (V, error)) (V, error) {
	c.mu.Lock()
	v, ok := c.entries[key]
	c.mu.Unlock()
	if ok {
		return v, nil
	}
	v, err := parse()
	if err != nil || size > cacheEntrySize {
		return v, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.size += size; c.entries == nil || c.size > cacheSize {
		c.entries, c.size = map[K]V{}, size
	}
	c.entries[key] = v
	return v, nil
}
