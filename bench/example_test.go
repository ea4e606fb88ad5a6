package bench_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/ibid/ibid/bench"
)

func ExampleRun() {
	paths := []string{"../examples/scripted-session.jsonl"}
	report, err := bench.Run(context.Background(), paths, bench.Options{Profile: "exact", Warnings: os.Stderr})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("sessions:", report.Sessions)
	fmt.Println("smaller:", report.TokensOut < report.TokensIn)
	fmt.Println("faults:", report.Faults)
	// Output:
	// sessions: 1
	// smaller: true
	// faults: 0
}
