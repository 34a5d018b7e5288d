// Package clienttest drives real agent clients against a scripted model on loopback.
// It is built with the tag "clients"; run it with scripts/test-clients.sh.
//
//	harness := clienttest.New(t, "codex")
//	harness.RunTeddy("init", "--codex")
//	harness.CommitAll()
//	harness.Model.AddScript("FIRST", clienttest.WriteFile("a.txt", "hi\n"), clienttest.Reply("Done."))
//	report := harness.RunPrompt("FIRST", headless.Request{})
//	harness.Model.HasReceived("text that a hook injected")
package clienttest
