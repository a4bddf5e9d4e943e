version: 1
name: pdlc-bugfix-loop
description: A test that is seen to fail, then the fix and its approval.
start: failing-test
mutableSections: []

nodes:
  - id: failing-test
    phase: implementation
    description: Write a test that shows the bug, and no fix yet. It may be committed.
    exit: [tests-fail-first]

  - id: implementation
    description: Fix the bug, and say what caused it.
    produces: [bug.md]
    exit:
      - {hook: validate-artifacts, with: {checkmarks: none-open}}
      - written-out
      - verify-tests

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
  - {from: failing-test, to: implementation, on: pass}
  - {from: implementation, to: human-approval, on: pass}
  - {from: human-approval, to: complete, on: approved}
  - {from: human-approval, to: implementation, on: changes-requested}
