// Command empty does nothing. Its start-up time is the lower bound of every benchmark.
package main

func main() {}
