package plan

import (
	"bytes"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/workflowfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/templates"
)

// parseDefaultWorkflow parses the template name, one part of the default workflow.md. The template is embedded and has
// no fields, so rendering it cannot fail.
func parseDefaultWorkflow(name string) *workflowfile.Workflow {
	src, _ := templates.Render(name, struct{}{})
	return workflowfile.Parse(name, src)
}

func findMissingBlocks(workflow, defaults *workflowfile.Workflow) []workflowfile.Block {
	return slices.DeleteFunc(slices.Clone(defaults.Blocks), func(block workflowfile.Block) bool {
		// An empty block counts as present, because the user emptied it deliberately.
		return bytes.Contains(workflow.Src, []byte("[/workflow-state:"+block.Status+"]"))
	})
}

// ListMissingBlocks returns the plan statuses that workflow has no block for.
func ListMissingBlocks(workflow *workflowfile.Workflow) []string {
	var statuses []string
	for _, block := range findMissingBlocks(workflow, parseDefaultWorkflow("workflow.md")) {
		statuses = append(statuses, block.Status)
	}
	return statuses
}

// CompleteWorkflow creates workflow.md or appends the missing blocks to it, and reports whether it wrote.
func CompleteWorkflow(p *project.Project) (wrote bool, err error) {
	planDefaults, ticketDefaults := parseDefaultWorkflow("workflow.md"), parseDefaultWorkflow("lifecycle.md")
	err = p.Update(mdstate.WorkflowFile, func(src []byte) ([]byte, error) {
		if wrote = len(src) == 0; wrote {
			return slices.Concat(planDefaults.Src, []byte("\n"), ticketDefaults.Src), nil
		}
		workflow := workflowfile.Parse(mdstate.WorkflowFile, src)
		var parts []string
		appendMissing := func(heading string, defaults *workflowfile.Workflow) {
			if heading != "" {
				parts = append(parts, heading)
			}
			for _, block := range findMissingBlocks(workflow, defaults) {
				parts = append(parts, defaults.Text(block.Span))
			}
		}
		if len(findMissingBlocks(workflow, planDefaults)) > 0 {
			appendMissing("## teddy's states", planDefaults)
		}
		if _, found := workflow.Heading(ticketDefaults.Headings[0].Key); !found {
			appendMissing(strings.TrimSpace(ticketDefaults.Text(markdown.Span{End: ticketDefaults.Blocks[0].Start})),
				ticketDefaults)
		}
		if wrote = len(parts) > 0; !wrote {
			return src, nil
		}
		err := phases.RefuseErrors(workflow.Problems, "teddy cannot add its blocks to workflow.md", phases.OpCheck.Action())
		if err != nil {
			return nil, err
		}
		separator := "\n"
		if !bytes.HasSuffix(src, []byte("\n")) {
			separator = "\n\n"
		}
		return workflow.Splice(markdown.Insert(len(src), separator+strings.Join(parts, "\n\n")+"\n")), nil
	})
	return wrote, err
}
