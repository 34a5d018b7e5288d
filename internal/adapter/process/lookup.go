package process

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Process is a running process of this user.
type Process struct {
	PID     int    `json:"pid"`
	Command string `json:"command"`
}

// FindByEnvEntry returns the other processes whose environment contains entry ("NAME=value"), however they detached. It
// reads /proc, so it returns none outside Linux.
func FindByEnvEntry(entry string) []Process {
	var processes []Process
	environFiles, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range environFiles {
		env, _ := os.ReadFile(file)
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
		if pid != os.Getpid() && bytes.Contains(env, []byte(entry)) &&
			slices.Contains(strings.Split(string(env), "\x00"), entry) {
			command, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "cmdline"))
			processes = append(processes, Process{pid, strings.TrimSpace(strings.ReplaceAll(string(command), "\x00", " "))})
		}
	}
	return processes
}

// Kill kills the process if it is still running.
func (p Process) Kill() {
	if process, err := os.FindProcess(p.PID); err == nil {
		_ = process.Kill()
	}
}

func killByEnvEntry(entry string) {
	for _, process := range FindByEnvEntry(entry) {
		process.Kill()
	}
}
