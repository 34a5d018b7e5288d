package devenv

import (
	"fmt"
	"hash/fnv"
	"net"
	"slices"
	"strconv"
	"time"

	"teddy/mdstate/overlayfile"
)

// The port range is below the operating systems' ephemeral ranges.
const firstPort, portCount = 20000, 10000

// allocatePorts assigns each of overlay.Ports a port that is not in use and that no other workspace of the project has
// reserved. A name keeps its port unless another process listens on it.
func (w *Workspace) allocatePorts(overlay *overlayfile.Overlay) error {
	reserved := map[int]bool{}
	others, _ := ListWorkspaces(w.home) // an unreadable workspace reserves no port
	for _, other := range others {
		for _, port := range other.Ports {
			reserved[port] = true
		}
	}
	ports := map[string]int{}
	for _, name := range overlay.Ports {
		port := w.Ports[name]
		if port == 0 || w.isPortTakenByOtherProcess(overlay, name) {
			var err error
			if port, err = findFreePort(w.home.Root+" "+w.Ticket+" "+name, reserved); err != nil {
				return err
			}
		}
		ports[name], reserved[port] = port, true
	}
	w.Ports = ports
	return nil
}

// findFreePort probes linearly from a hash of seed, which also makes collisions between projects unlikely.
func findFreePort(seed string, reserved map[int]bool) (int, error) {
	hash := fnv.New32a()
	hash.Write([]byte(seed))
	start := int(hash.Sum32() % portCount)
	for offset := range portCount {
		if port := firstPort + (start+offset)%portCount; !reserved[port] && !isPortInUse(port) {
			return port, nil
		}
	}
	return 0, fmt.Errorf("no free port in the range %d-%d", firstPort, firstPort+portCount-1)
}

// isPortTakenByOtherProcess reports whether another process listens on the named port. It assumes that no server of the
// workspace is running. A port that is not named after a server may belong to one of its running services.
func (w *Workspace) isPortTakenByOtherProcess(overlay *overlayfile.Overlay, name string) bool {
	isServerPort := slices.ContainsFunc(overlay.Run, func(server overlayfile.Server) bool { return server.Name == name })
	return (isServerPort || len(w.Services) == 0) && isPortInUse(w.Ports[name])
}

func isPortInUse(port int) bool {
	conn, err := net.DialTimeout("tcp", net.JoinHostPort("localhost", strconv.Itoa(port)), time.Second)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}
