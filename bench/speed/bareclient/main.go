// Command bareclient starts and ends with nothing but the gRPC client. It is the baseline for ibid's start-up.
package main

import (
	"log"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

func main() {
	// It connects only for a call, and makes none.
	conn, err := grpc.NewClient("unix:unused", grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Fatal(err)
	}
	ibidv1.NewIbidServiceClient(conn)
}
