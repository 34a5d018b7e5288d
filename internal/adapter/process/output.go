package process

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
)

// Limits on captured output, so that a command cannot fill the memory or the disk.
const (
	maxHeadBytes       = 64 << 10
	maxStreamTailBytes = 4 << 20
	maxLogBytes        = 8 << 20
	maxTailBytes       = 8 << 10
	maxTailLines       = 60
)

type outputCapture struct {
	stdout, stderr streamCapture
	unlimited      bool // capture each stream in full, and log nothing

	mu           sync.Mutex
	log          io.Writer
	bytesWritten int
	tail         []byte
}

type streamCapture struct {
	parent     *outputCapture
	head, tail []byte
}

func newOutputCapture(log io.Writer) *outputCapture {
	if log == nil {
		log = io.Discard
	}
	out := &outputCapture{log: log}
	out.stdout.parent, out.stderr.parent = out, out
	return out
}

func (s *streamCapture) Write(p []byte) (int, error) {
	if s.parent.unlimited {
		s.head = append(s.head, p...)
		return len(p), nil
	}
	headLength := min(len(p), maxHeadBytes-len(s.head))
	s.head, s.tail = append(s.head, p[:headLength]...), appendBounded(s.tail, p[headLength:], maxStreamTailBytes)

	out := s.parent
	out.mu.Lock()
	defer out.mu.Unlock()
	if out.bytesWritten < maxLogBytes {
		_, _ = out.log.Write(p) // a full disk must not fail the command
	}
	out.bytesWritten += len(p)
	out.tail = appendBounded(out.tail, p, maxTailBytes)
	return len(p), nil
}

// appendBounded appends p to buffer. Once that exceeds 2*limit bytes, it keeps only the last limit bytes.
func appendBounded(buffer, p []byte, limit int) []byte {
	if buffer = append(buffer, p...); len(buffer) > 2*limit {
		return append(buffer[:0], buffer[len(buffer)-limit:]...)
	}
	return buffer
}

func (s *streamCapture) bytes() []byte {
	return slices.Concat(s.head, s.tail[max(0, len(s.tail)-maxStreamTailBytes):])
}

func (o *outputCapture) finish() string {
	text := strings.ToValidUTF8(string(o.tail[max(0, len(o.tail)-maxTailBytes):]), "")
	lines := strings.Split(strings.TrimRight(text, " \r\n"), "\n")
	tail := strings.Join(lines[max(0, len(lines)-maxTailLines):], "\n")
	if o.bytesWritten > maxLogBytes {
		fmt.Fprintf(o.log, "\n[cut: the command wrote %d bytes, and ended with]\n%s\n", o.bytesWritten, tail)
	}
	return tail
}
