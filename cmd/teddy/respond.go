package main

import (
	"encoding/json/jsontext"
	"os"

	"teddy/internal/adapter/jsoncodec"
	"teddy/phases"
)

func printJSON[Value any](value Value) error {
	text, err := jsoncodec.Marshal(value)
	if err == nil {
		_, err = os.Stdout.Write(append(text, '\n'))
	}
	return err
}

// respond prints the result of a successful command. With --json that is value plus the key "next", as one object;
// otherwise it calls show, and prints next.
func respond[Value any](a *app, value Value, next phases.Action, show func()) error {
	a.progress.Clear()
	if !a.isJSON {
		show()
		a.stdout.PrintNextAction(next)
		return nil
	}
	text, err := jsoncodec.Marshal(value)
	if err != nil {
		return err
	}
	fields := map[string]jsontext.Value{}
	if err := jsoncodec.Unmarshal(text, &fields); err != nil {
		return err
	}
	if fields["next"], err = jsoncodec.Marshal(next); err != nil {
		return err
	}
	return printJSON(fields)
}
