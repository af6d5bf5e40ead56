package nvrtc

import "github.com/sparsetrace/sparsetrace/kernels/cuda/internal/buildcache"

// CacheLimit is the size in bytes past which the kernels used longest ago leave the cache.
const CacheLimit = buildcache.Limit

// CacheUsage returns the cache's folder and what it holds, and an error if it cannot be written.
func CacheUsage() (dir string, kernels int, size int64, err error) { return buildcache.Usage("nvrtc") }
