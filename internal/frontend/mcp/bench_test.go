package mcp_test

import (
	"fmt"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"teddy/internal/frontend/mcp"
	"teddy/internal/testutil/projecttest"
	"teddy/phases/project"
)

func BenchmarkStatusTool(b *testing.B) {
	for _, plans := range []int{10, 1000, 10_000} {
		p := projecttest.New(b)
		p.WriteUnifiedPlans(plans)
		near, far := sdk.NewInMemoryTransports()
		server := mcp.NewServer(func() (*project.Project, error) { return project.Open(p.Root) }, "test")
		if _, err := server.Connect(b.Context(), far, nil); err != nil {
			b.Fatal(err)
		}
		client, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(b.Context(), near, nil)
		if err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprint(plans), func(b *testing.B) {
			for b.Loop() {
				if result, err := client.CallTool(b.Context(), &sdk.CallToolParams{Name: "status"}); err != nil || result.IsError {
					b.Fatal(result, err)
				}
			}
		})
	}
}
