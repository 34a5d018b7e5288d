package main

import (
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"

	"github.com/rogpeppe/go-internal/testscript"
)

// The test binary is the sample web app when a script starts it as $APP.
func init() {
	if len(os.Args) == 2 && os.Args[1] == "sample-app" {
		log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), newSampleApp()))
	}
}

// newSampleApp serves the files of its working directory, and stores notes in the database at $DATABASE_URL.
func newSampleApp() http.Handler {
	query := func(w http.ResponseWriter, sql string) {
		out, err := exec.Command("psql", "--no-psqlrc", "--quiet", "--tuples-only", "--no-align",
			"--command", sql, os.Getenv("DATABASE_URL")).
			CombinedOutput()
		if err != nil {
			w.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = w.Write(out)
	}
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(".")))
	mux.HandleFunc("/notes", func(w http.ResponseWriter, _ *http.Request) { query(w, "select text from notes") })
	mux.HandleFunc("/add", func(w http.ResponseWriter, _ *http.Request) {
		query(w, "insert into notes values ('added in ' || current_database())")
	})
	return mux
}

// cmdHTTPGet prints the body at a URL, and expects status 200. If it is negated, it expects any other result.
func cmdHTTPGet(ts *testscript.TestScript, negated bool, args []string) {
	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get(args[0])
	if err == nil {
		defer response.Body.Close()
		_, _ = io.Copy(ts.Stdout(), response.Body)
	}
	if succeeded := err == nil && response.StatusCode == http.StatusOK; succeeded == negated {
		ts.Fatalf("GET %s: success is %t, expected %t; error: %v", args[0], succeeded, !negated, err)
	}
}
