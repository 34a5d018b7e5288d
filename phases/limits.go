package phases

// Tasks and paths are compared pairwise, which is quadratic, so their counts are limited.
const (
	MaxTasks = 500
	MaxPaths = 5000
)
