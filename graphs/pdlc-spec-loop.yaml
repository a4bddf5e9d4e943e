version: 1
name: pdlc-spec-loop
description: One document and its approval, then the code and its approval.
start: spec
mutableSections: []

nodes:
  - id: spec
    phase: requirements-definition
    description: Say what must be true when the work is done.
    produces: [spec.md]
    exit: [validate-artifacts, written-out, lint-artifacts]

  - id: spec-approval
    actor: human
    description: A person approves the spec.
    entry: [request-review]
    exit:
      - {hook: classify-feedback, with: {artifacts: [spec.md]}}

  - id: implementation
    phase: implementation
    description: Write the code and its tests, and tick each task as it is done.
    produces: [spec.md]
    exit:
      - {hook: validate-artifacts, with: {checkmarks: none-open}}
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
  - {from: spec-approval, to: implementation, on: approved}
  - {from: implementation, to: human-approval, on: pass}
  - {from: human-approval, to: complete, on: approved}
  - {from: human-approval, to: implementation, on: changes-requested}
