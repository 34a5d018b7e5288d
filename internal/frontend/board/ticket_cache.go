package board

import (
	"context"
	"sync"

	"teddy/mdstate"
	"teddy/mdstate/ticketfile"
	"teddy/phases/project"
	"teddy/phases/ticket"
)

// ticketCache caches the finished tickets, which eventually are nearly all, so that a request does not reread them.
type ticketCache struct {
	mu       sync.Mutex
	finished map[string]cachedTicket // by id
}

type cachedTicket struct {
	ticket.Status
	version fileVersion
}

// list returns the same statuses as ticket.Manager.List, using the cache.
func (c *ticketCache) list(ctx context.Context, p *project.Project) ([]ticket.Status, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	home := ticket.ResolveHomeProject(p)
	ids, err := home.ListFileStems(mdstate.TicketsDir)
	if len(ids) == 0 {
		return nil, err
	}
	manager, err := ticket.Open(p)
	if err != nil {
		return nil, err
	}
	statuses, versions := make([]ticket.Status, len(ids)), make(map[string]fileVersion, len(ids))
	var stale []int
	for i, id := range ids {
		versions[id] = readFileVersion(home, ticketfile.FilePath(id))
		if cached, ok := c.finished[id]; ok && cached.version == versions[id] {
			statuses[i] = cached.Status
		} else {
			stale = append(stale, i)
		}
	}
	for _, i := range stale {
		t, err := manager.Find(ctx, ids[i])
		if err == nil && len(stale) <= maxIndividualReads {
			statuses[i] = manager.GetStatus(ctx, t)
			continue
		}
		// Find lists the directory on each call, and only List returns a status for an unreadable ticket.
		if statuses, err = manager.List(ctx); err != nil {
			return nil, err
		}
		break
	}
	c.finished = map[string]cachedTicket{}
	for _, status := range statuses {
		if v := versions[status.ID]; !status.Open && status.Waiting == "" && v != (fileVersion{}) {
			c.finished[status.ID] = cachedTicket{status, v}
		}
	}
	return statuses, nil
}

// maxIndividualReads is the number of stale tickets above which one List call is faster than reading each.
const maxIndividualReads = 32
