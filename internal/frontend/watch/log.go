package watch

import (
	"bytes"
	"os"
	"time"

	"teddy/internal/frontend/terminal"
	"teddy/mdstate"
	"teddy/phases/reconcile"
)

const (
	logName    = "watch.log"
	logFile    = mdstate.RuntimeDir + "/" + logName
	maxLogSize = 1 << 20 // bytes; a larger log is rotated to watch.log.1
)

// eventLog appends a watcher's events to logFile. It opens the file for each event, so the file may be deleted at
// any time.
type eventLog struct {
	store   mdstate.Store
	buffer  bytes.Buffer
	printer *EventPrinter
}

func newEventLog(store mdstate.Store) *eventLog {
	l := &eventLog{store: store}
	l.printer = NewEventPrinter(terminal.NewPrinter(&l.buffer), time.DateTime)
	return l
}

func openLog(store mdstate.Store) (*os.File, error) {
	path, err := store.RuntimePath(logName)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && info.Size() > maxLogSize {
		_ = os.Rename(path, path+".1")
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600) // a check's output may hold secrets
}

func (l *eventLog) appendEvent(event reconcile.Event) {
	defer l.buffer.Reset()
	if l.printer.PrintEvent(event); l.buffer.Len() == 0 || !l.store.Exists(mdstate.RuntimeDir) {
		return
	}
	if file, err := openLog(l.store); err == nil { // a full disk must not stop the watcher
		_, _ = l.buffer.WriteTo(file)
		file.Close()
	}
}
