package mdstate

import (
	"runtime"
	"sync"
)

// RunParallel calls fn for each index in [0, count), using as many workers as can get at least minBatchSize indexes
// each. Each worker processes a contiguous range in order.
func RunParallel(count, minBatchSize int, fn func(i int)) {
	workerCount := max(1, min(runtime.GOMAXPROCS(0), 8, count/minBatchSize))
	runWorker := func(worker int) {
		for i := worker * count / workerCount; i < (worker+1)*count/workerCount; i++ {
			fn(i)
		}
	}
	var group sync.WaitGroup
	for worker := 1; worker < workerCount; worker++ {
		group.Go(func() { runWorker(worker) })
	}
	runWorker(0)
	group.Wait()
}
