version: 1
name: pdlc-openspec-loop
description: An OpenSpec change, gated in its own folder.
layout: openspec
start: spec
mutableSections: []

nodes:
  - id: spec
    phase: requirements-definition
    description: Write the proposal and its spec deltas.
    produces: [proposal.md, "specs/*/spec.md"]
    exit:
      - validate-artifacts
      - {hook: written-out, with: {validates: proposal.md}}
      - {hook: written-out, with: {validates: "specs/*/spec.md", lists: requirements}}

  - id: spec-approval
    actor: human
    description: A person approves the spec.
    entry: [request-review]
    exit:
      - {hook: classify-feedback, with: {artifacts: [proposal.md, "specs/*/spec.md"]}}

  - id: plan
    phase: design
    description: Write the tasks, and a design if the change needs one.
    produces: [tasks.md]
    exit:
      - validate-artifacts
      - {hook: written-out, with: {validates: [design.md, tasks.md]}}

  - id: implementation
    phase: implementation
    description: Write the code and its tests, and tick each task as it is done.
    produces: [tasks.md]
    exit:
      - {hook: validate-artifacts, with: {checkmarks: none-open}}
      - await-inner-loops
      - verify-tests
      - ticked-files-exist

  - id: human-approval
    phase: needs-review
    actor: human
    description: A person approves the change.
    entry: [request-review]
    exit: [classify-feedback]

  - id: complete
    phase: complete
    actor: code
    terminal: true

  - id: cleanup
    phase: cleanup
    actor: code
    terminal: true

  - id: escalated
    actor: human
    description: An agent could not pass a gate, and a person decides what happens next.
    terminal: true
    entry:
      - {hook: notify, with: {event: graph.escalated}}

edges:
  - {from: spec, to: spec-approval, on: pass}
  - {from: spec-approval, to: spec, on: changes-requested}
  - {from: spec-approval, to: plan, on: approved}
  - {from: plan, to: implementation, on: pass}
  - {from: implementation, to: human-approval, on: pass}
  - {from: human-approval, to: complete, on: approved}
  - {from: human-approval, to: implementation, on: changes-requested}
