// Package reliability tests that teddy loses no data under crashes at every fault point, kills at random times, full
// disks, concurrent writers, and random command sequences that are checked against a model. `make soak` runs the
// full-length tests.
package reliability
