package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"teddy/internal/adapter/forge"
	"teddy/internal/testutil/forgetest"
)

type forgesKey struct{}

// cmdForge controls a fake forge; KIND is github or gitlab:
//
//	forge KIND start                                         start it, log in, and set $KIND to its host
//	forge KIND create-repo REPO DIR                          commit DIR, and make REPO its origin
//	forge KIND issue REPO N TITLE FILE
//	forge KIND fault METHOD STATUS SECONDS [after]
//	forge KIND pulls                                         print every pull request
//	forge KIND merge|close REPO N
//	forge KIND checks REPO N STATE…
//	forge KIND approve REPO N NAME TEXT                      add a member's approval
//	forge KIND request-changes REPO N NAME TEXT              add a member's request for changes
//	forge KIND request-changes-as-outsider REPO N NAME TEXT  the same from a non-member
//	forge KIND edit REPO N TEXT                              prepend TEXT to the pull request's body
func cmdForge(ts *testscript.TestScript, _ bool, args []string) {
	forges, _ := ts.Value(forgesKey{}).(map[string]*forgetest.Server)
	kind, verb, args := args[0], args[1], args[2:]
	server := forges[kind]
	switch verb {
	case "start":
		server, err := forgetest.Start(forge.Kind(kind), ts.Getenv("WORK")+"/"+kind)
		ts.Check(err)
		ts.Defer(server.Close)
		forges[kind] = server
		for _, entry := range append(server.Env(), kind+"="+server.Host) {
			name, value, _ := strings.Cut(entry, "=")
			ts.Setenv(name, value)
		}
	case "create-repo":
		ts.Check(ts.Exec("sh", "-ec", `git init -q --bare -b main "$1"
			cd "$2"; git init -q -b main; git add -A; git commit -qm Host
			git remote add origin "$3"; git push -qu origin main`,
			"sh", server.Dir+"/"+args[0]+".git", ts.MkAbs(args[1]), "https://"+server.Host+"/"+args[0]+".git"))
	default:
		ts.Check(
			server.UpdateState(func(state *forgetest.State) error { return updateForgeState(ts, server, state, verb, args) }),
		)
	}
}

func updateForgeState(
	ts *testscript.TestScript, server *forgetest.Server, state *forgetest.State, verb string, args []string,
) error {
	if verb == "pulls" {
		for _, pull := range state.Pulls {
			fmt.Fprintf(ts.Stdout(), "pull %s %d %s %s into %s %v: %s\n%s\n", pull.Repo, pull.Number, pull.State, pull.Branch,
				pull.Base, pull.Reviewers, pull.Title, pull.Body)
		}
		fmt.Fprintln(ts.Stdout(), len(state.Pulls), "in all")
		return nil
	}
	number, _ := strconv.Atoi(args[1])
	switch pull := state.Pull(args[0], number); {
	case verb == "issue":
		state.Issues = append(state.Issues, forgetest.Issue{
			Repo: args[0], Number: number, Title: args[2], Body: ts.ReadFile(args[3]),
		})
	case verb == "fault":
		wait, _ := strconv.Atoi(args[2])
		state.Faults = append(state.Faults, forgetest.Fault{
			Method: args[0], Status: number, Wait: wait, After: len(args) > 3,
		})
	case pull == nil:
		return fmt.Errorf("repository %s has no pull request %d", args[0], number)
	case verb == "merge":
		return server.Merge(pull)
	case verb == "close":
		pull.Head, pull.State = server.Head(pull), forge.Closed
	case verb == "checks":
		pull.Checks = args[2:]
	case verb == "edit":
		pull.Body = args[2] + "\n\n" + pull.Body
	case slices.Contains([]string{"approve", "request-changes", "request-changes-as-outsider"}, verb):
		pull.Reviews = append(pull.Reviews, forgetest.Review{
			By:       args[2],
			Text:     args[3],
			Commit:   server.Head(pull),
			Approves: verb == "approve",
			Outside:  verb == "request-changes-as-outsider",
		})
	default:
		return errors.New("unknown verb " + verb)
	}
	return nil
}
