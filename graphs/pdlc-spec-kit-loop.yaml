version: 1
name: pdlc-spec-kit-loop
description: A spec-kit feature, gated in its own folder.
layout: spec-kit
start: spec
mutableSections: []

nodes:
  - id: spec
    phase: requirements-definition
    description: Specify the feature, and answer each open question.
    produces: [spec.md]
    exit:
      - validate-artifacts
      - {hook: written-out, with: {lists: requirements}}

  - id: spec-approval
    actor: human
    description: A person approves the spec.
    entry: [request-review]
    exit:
      - {hook: classify-feedback, with: {artifacts: [spec.md]}}

  - id: plan
    phase: design
    description: Write the plan, and break it into tasks.
    produces: [plan.md, tasks.md]
    exit:
      - validate-artifacts
      - {hook: written-out, with: {validates: plan.md}}
      - {hook: written-out, with: {validates: tasks.md, lists: tasks}}

  - id: implementation
    phase: implementation
    description: Write the code and its tests, and tick each task as it is done.
    produces: [tasks.md]
    exit:
      - {hook: validate-artifacts, with: {checkmarks: complete}}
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
